/*
 * A long recording has millions of stacks that were seen once or twice, and no page can hold them
 * all. Such a stack keeps its frames for as long as it shares them with enough other weight, and of
 * the rest only those that have its self cost:
 *
 *	main;parse;lex;refill;read;memcpy	becomes		main;parse;[rare
 *calls];refill;memcpy
 *
 * Here refill is the innermost of the user's own functions.
 */
#include "util/export/flame.h"

/* The nodes of a light stack that stay, or NO_HANDLE. */
struct light_stack {
	uint32_t heavy; /* its innermost heavy node */
	uint32_t own, self;
};

struct thinning {
	const struct flame *flame;
	const double *shares;
	double least_share;
	uint32_t rare_frame;

	struct flame_tree tree;
	uint32_t *moved; /* for each old node that is heavy or a leaf, its new one */
};

static struct light_stack *find_light_stacks(const struct thinning *thinning)
{
	const struct flame_tree *old = &thinning->flame->tree;
	struct light_stack *stacks = NEW_ARRAY(struct light_stack, old->nodes.len);

	for (uint32_t node = 0; node < old->nodes.len; node++) {
		const struct flame_frame *frame = flame__frame_of(thinning->flame, node);

		if (!node || frame->kind == FLAME_GROUP ||
		    thinning->shares[node] >= thinning->least_share) {
			stacks[node] = (struct light_stack){ node, NO_HANDLE, NO_HANDLE };
			continue;
		}
		stacks[node] = stacks[old->nodes.items[node].parent];
		if (frame->own)
			stacks[node].own = node;
		if (!frame->gives_self)
			stacks[node].self = node;
	}
	return stacks;
}

/* Adds the old node @kept under @parent, which stands for the old node @above. */
static uint32_t keep(struct thinning *thinning, uint32_t parent, uint32_t above, uint32_t kept)
{
	struct flame_node node = thinning->flame->tree.nodes.items[kept];

	if (node.parent != above &&
	    thinning->tree.nodes.items[parent].frame != thinning->rare_frame)
		parent = flame_tree__add(&thinning->tree,
					 (struct flame_node){ parent, thinning->rare_frame,
							      NO_HANDLE });
	node.parent = parent;
	return flame_tree__add(&thinning->tree, node);
}

static uint32_t add_light_stack(struct thinning *thinning, struct light_stack stack)
{
	uint32_t node = thinning->moved[stack.heavy], above = stack.heavy;
	const uint32_t kept[] = { MIN(stack.own, stack.self), MAX(stack.own, stack.self) };

	array__for_each(each, kept) {
		if (*each != NO_HANDLE && *each != above) {
			node = keep(thinning, node, above, *each);
			above = *each;
		}
	}
	return node;
}

static void build_tree(struct thinning *thinning, const bool *is_leaf)
{
	const struct flame_tree *old = &thinning->flame->tree;
	AUTO_FREE struct light_stack *stacks = find_light_stacks(thinning);

	flame_tree__deinit(&thinning->tree);
	flame_tree__add(&thinning->tree, old->nodes.items[0]);
	for (uint32_t node = 1; node < old->nodes.len; node++) {
		uint32_t parent = old->nodes.items[node].parent;

		if (stacks[node].heavy == node)
			thinning->moved[node] = keep(thinning, thinning->moved[parent], parent,
						     node);
		else if (is_leaf[node])
			thinning->moved[node] = add_light_stack(thinning, stacks[node]);
	}
}

static size_t count_heavy(const struct thinning *thinning)
{
	size_t count = 0;

	for (size_t node = 0; node < thinning->flame->tree.nodes.len; node++)
		count += thinning->shares[node] >= thinning->least_share;
	return count;
}

void flame__thin(struct flame *flame, size_t most_nodes)
{
	size_t count = flame->tree.nodes.len;

	if (count <= most_nodes)
		return;

	AUTO_FREE double *shares = flame__shares(flame);
	AUTO_FREE uint32_t *moved = NEW_ARRAY(uint32_t, count);
	AUTO_FREE bool *is_leaf = NEW_ARRAY(bool, count);
	struct flame_frame rare = { RARE_CALLS, "", .kind = FLAME_UNKNOWN, .function = NO_HANDLE };
	struct thinning thinning = { flame, shares, 1e-9, flame__add_frame(flame, rare),
				     .moved = moved };

	vec__for_each(layer, &flame->layers)
		vec__for_each(leaf, &layer->leaves)
			if (*leaf != NO_HANDLE)
				is_leaf[*leaf] = true;
	while (thinning.least_share < 1 && count_heavy(&thinning) > most_nodes / 2)
		thinning.least_share *= 2;
	do {
		build_tree(&thinning, is_leaf);
		thinning.least_share *= 2;
	} while (thinning.tree.nodes.len > most_nodes && thinning.least_share < 1);

	vec__for_each(layer, &flame->layers)
		vec__for_each(leaf, &layer->leaves)
			if (*leaf != NO_HANDLE)
				*leaf = moved[*leaf];
	flame_tree__deinit(&flame->tree);
	flame->tree = thinning.tree;
}

char *flame__thinning_remark(const struct flame *flame)
{
	AUTO_FREE double *shares = flame__shares(flame);
	AUTO_FREE bool *is_thinned = NEW_ARRAY(bool, flame->tree.nodes.len);
	double share = 0;

	for (size_t node = 1; node < flame->tree.nodes.len; node++) {
		const struct flame_frame *frame = flame__frame_of(flame, node);

		is_thinned[node] = is_thinned[flame->tree.nodes.items[node].parent];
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
