/* One line for each stack, "comm;outer;inner COUNT"; beside a baseline, "outer;inner OLD NEW". */
#include <inttypes.h>

#include "util/export/flame.h"

/* The weight that a count of 1 stands for. Both columns of a comparison must have the same. */
static uint64_t weight_of_one(const struct flame *flame)
{
	uint64_t common = export__common_weight(flame->layers.items->table);

	return common && export__common_weight(vec__last(&flame->layers)->table) == common ?
		       common :
		       1;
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

	flame__init(&flame, job, true, NULL);

	const struct table *table = flame.layers.items->table;
	AUTO_FREE struct flame_weight *now = flame__weigh(&flame, flame.layers.items);
	AUTO_FREE struct flame_weight *before =
		job->baseline ? flame__weigh(&flame, vec__last(&flame.layers)) : NULL;
	AUTO_VEC struct u32_vec order = flame__in_order(&flame);
	AUTO_FREE size_t *path_lengths = NEW_ARRAY(size_t, order.len);
	uint64_t one = weight_of_one(&flame);
	/* Makes the baseline as long as the recording, if they are compared by the second. */
	double stretch = export_job__cost_factor(job, job->baseline) /
			 export_job__cost_factor(job, job->profile);

	for (size_t i = 1; i < order.len; i++) {
		uint32_t node = order.items[i];

		path.len = path_lengths[flame.tree.nodes.items[node].parent];
		add_name(&path, flame__frame_of(&flame, node)->name);
		path_lengths[node] = path.len;
		if (!now[node].self.samples && !(before && before[node].self.samples))
			continue;
		fputs(strbuf__text(&path), out);
		if (before)
			fprintf(out, " %.0f",
				stretch * (double)table__value(table, &before[node].self) /
					(double)one);
		fprintf(out, " %" PRIu64 "\n", table__value(table, &now[node].self) / one);
	}
}
