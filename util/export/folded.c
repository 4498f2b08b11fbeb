/* One line for each stack, "comm;outer;inner COUNT"; beside a baseline, "outer;inner OLD NEW". */
#include <inttypes.h>

#include "util/export/flame.h"

/* The weight that a count of 1 stands for. Both columns of a comparison must have the same. */
static uint64_t weight_of_one(const struct flame *flame)
{
	uint64_t common = export__common_weight(flame->table);

	if (flame->baseline && export__common_weight(flame->baseline) != common)
		return 1;
	return common ?: 1;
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
	uint64_t one = weight_of_one(&flame);

	for (size_t i = 1; i < order.len; i++) {
		const struct flame_node *node = &flame.nodes.items[order.items[i]];

		path.len = path_lengths[node->parent];
		add_name(&path, flame.frames.items[node->frame].name);
		path_lengths[order.items[i]] = path.len;
		if (!node->self.samples && !node->baseline_self.samples)
			continue;
		fputs(strbuf__text(&path), out);
		if (flame.baseline)
			fprintf(out, " %" PRIu64,
				table__value(flame.table, &node->baseline_self) / one);
		fprintf(out, " %" PRIu64 "\n", table__value(flame.table, &node->self) / one);
	}
}
