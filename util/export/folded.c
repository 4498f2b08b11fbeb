/* One line for each stack, "comm;outer;inner COUNT"; beside a baseline, "outer;inner OLD NEW". */
#include <inttypes.h>

#include "util/export/flame.h"

static uint64_t count_of(const struct table *table, const struct weight *weight)
{
	const struct profile_event *event = &table->profile->events.items[table->view.event];

	if (table->view.by_latency || profile_event__is_off_cpu(event))
		return table__value(table, weight);
	return weight->samples;
}

/* A semicolon would start a new frame. The flame-graph tools put a colon in its place. */
static void add_name(struct strbuf *path, const char *name)
{
	if (path->len)
		strbuf__putc(path, ';');
	for (; *name; name++)
		strbuf__putc(path, *name == ';' ? ':' : *name);
}

void export__folded(const struct export_job *job, FILE *out)
{
	SCOPED(flame) struct flame flame;
	SCOPED(strbuf) struct strbuf path = { 0 };

	flame__init(&flame, job, job->events.items[0], true);

	AUTO_VEC struct u32_vec order = flame__in_order(&flame);
	AUTO_FREE size_t *path_lengths = NEW_ARRAY(size_t, flame.nodes.len);

	for (size_t i = 1; i < order.len; i++) {
		const struct flame_node *node = &flame.nodes.items[order.items[i]];

		path.len = path_lengths[node->parent];
		add_name(&path, flame.frames.items[node->frame].name);
		path_lengths[order.items[i]] = path.len;
		if (!node->self.samples && !node->baseline_self.samples)
			continue;
		fputs(strbuf__text(&path), out);
		if (flame.baseline)
			fprintf(out, " %" PRIu64, count_of(flame.table, &node->baseline_self));
		fprintf(out, " %" PRIu64 "\n", count_of(flame.table, &node->self));
	}
}
