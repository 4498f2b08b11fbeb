/* What follows from a flame's tree: the weights of its nodes, and their order. */
#include "util/export/flame.h"

struct flame_weight *flame__weigh(const struct flame *flame, const struct flame_layer *layer)
{
	const struct tally *tallies = table__tallies(layer->table)->items;
	struct flame_weight *weights = NEW_ARRAY(struct flame_weight, flame->nodes.len);

	for (size_t i = 0; i < layer->leaves.len; i++)
		if (layer->leaves.items[i] != NO_HANDLE)
			weight__add(&weights[layer->leaves.items[i]].self, &tallies[i].weight);
	for (size_t node = flame->nodes.len; node--;) {
		weight__add(&weights[node].total, &weights[node].self);
		if (node)
			weight__add(&weights[flame->nodes.items[node].parent].total,
				    &weights[node].total);
	}
	return weights;
}

/* Each node's part of its layers' weight, with what it calls, for the caller to free. */
static double *find_shares(const struct flame *flame)
{
	double *shares = NEW_ARRAY(double, flame->nodes.len);

	vec__for_each(layer, &flame->layers) {
		AUTO_FREE struct flame_weight *weights = flame__weigh(flame, layer);
		double whole = (double)MAX(table__value(layer->table, &weights->total), 1);

		for (size_t node = 0; node < flame->nodes.len; node++)
			shares[node] += (double)table__value(layer->table, &weights[node].total) /
					whole / (double)flame->layers.len;
	}
	return shares;
}

static int by_parent_and_name(const void *a, const void *b, void *context)
{
	const struct flame *flame = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	const struct flame_node *nodes = flame->nodes.items;

	return COMPARE(nodes[left].parent, nodes[right].parent) ?:
		       strcmp(flame__frame_of(flame, left)->name, flame__frame_of(flame, right)->name) ?:
		       COMPARE(left, right);
}

/* A node's place follows from its parent's, and from the sizes of the subtrees to its left. */
struct u32_vec flame__in_order(const struct flame *flame)
{
	const struct flame_node *nodes = flame->nodes.items;
	size_t count = flame->nodes.len;
	AUTO_FREE uint32_t *sizes = NEW_ARRAY(uint32_t, count);
	AUTO_FREE uint32_t *next_place = NEW_ARRAY(uint32_t, count);
	AUTO_VEC struct u32_vec siblings = { 0 };
	struct u32_vec order = { 0 };

	for (uint32_t node = count; --node;) {
		sizes[nodes[node].parent] += ++sizes[node];
		vec__push(&siblings, node);
	}
	vec__sort_with(&siblings, by_parent_and_name, (void *)flame);
	vec__extend(&order, count);
	next_place[0] = 1;
	vec__for_each(node, &siblings) {
		uint32_t *place = &next_place[nodes[*node].parent];

		order.items[*place] = *node;
		next_place[*node] = *place + 1;
		*place += sizes[*node];
	}
	return order;
}

/* A profile keeps one copy of each name. */
void flame__rank_dsos(struct flame *flame)
{
	SCOPED(u64_map) struct u64_map weights = { 0 }, ranks = { 0 };
	AUTO_FREE double *shares = find_shares(flame);

	for (size_t node = 0; node < flame->nodes.len; node++) {
		const struct flame_frame *frame = flame__frame_of(flame, node);

		if (frame->kind == FLAME_USER || frame->kind == FLAME_INLINED)
			*u64_map__at(&weights,
				     (uintptr_t)frame->dso) += (uint64_t)(shares[node] * 1e9);
	}
	u64_entries__rank(&weights.entries);
	vec__for_each(dso, &weights.entries)
		u64_map__number(&ranks, dso->key);
	vec__for_each(frame, &flame->frames)
		frame->dso_rank = u64_map__number(&ranks, (uintptr_t)frame->dso);
}

char *flame__thinning_remark(const struct flame *flame)
{
	AUTO_FREE double *shares = find_shares(flame);
	AUTO_FREE bool *is_thinned = NEW_ARRAY(bool, flame->nodes.len);
	double share = 0;

	for (size_t node = 1; node < flame->nodes.len; node++) {
		const struct flame_frame *frame = flame__frame_of(flame, node);

		is_thinned[node] = is_thinned[flame->nodes.items[node].parent];
		if (!is_thinned[node] && frame->function == NO_HANDLE &&
		    !strcmp(frame->name, RARE_CALLS)) {
			is_thinned[node] = true;
			share += shares[node];
		}
	}
	if (!share)
		return NULL;
	return mem__printf(
		"%.1f%% of samples are in stacks too rare to be kept whole, and have " RARE_CALLS
		" for their middle frames, so totals can be too low; to keep more, export a part with "
		"--time, --pid or --focus, or use --collapse-recursion",
		100 * share);
}
