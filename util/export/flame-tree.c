/*
 * A long recording has millions of stacks that were seen once or twice, and no page can hold them
 * all. Such a stack keeps its frames for as long as it shares them with enough other weight, and of
 * the rest only those that have its self cost. If refill is the innermost of the user's functions:
 *
 *	main;parse;lex;refill;read;memcpy
 *	main;parse;[rare calls];refill;[rare calls];memcpy
 *
 * Nor can memory hold the whole tree, to see which nodes are heavy. So each node's weight is added
 * to a counter that the hash of its path picks. A light node that shares its counter may pass for
 * a heavy one, which does no harm: all its stacks keep it, so it gets its exact weight.
 */
#include "util/export/flame.h"

enum { COUNTERS = 1 << 21 };

struct tree_maker {
	struct flame *flame;
	struct u64_map node_keys;
	struct flame_nodes stack; /* the one in hand */

	float *shares; /* the counters; NULL while no stack is thinned */
	float least_share;
	uint32_t rare_frame;
};

/* A site belongs to one frame, so it can stand for both. */
static uint32_t place_of(struct flame_node node)
{
	return node.site == NO_HANDLE ? 2 * node.frame : 2 * node.site + 1;
}

static uint32_t add_node(struct tree_maker *maker, uint32_t parent, struct flame_node node)
{
	uint32_t handle = u64_map__number(&maker->node_keys,
					  (uint64_t)parent << 32 | place_of(node));

	node.parent = parent;
	if (handle == maker->flame->nodes.len)
		vec__push(&maker->flame->nodes, node);
	return handle;
}

static void count_shares(struct tree_maker *maker, const struct flame_layer *layer)
{
	const struct table *table = layer->table;
	double whole = (double)MAX(table__value(table, &table->passed), 1) *
		       (double)maker->flame->layers.len;

	table__for_each_tally(tally, table) {
		struct weight weight = table__weight(table, tally);
		float share = (float)((double)table__value(table, &weight) / whole);
		uint64_t hash = 0;

		flame__read_stack(maker->flame, layer, tally, &maker->stack);
		vec__for_each(node, &maker->stack) {
			hash = hash__mix(hash, place_of(*node));
			maker->shares[hash % COUNTERS] += share;
		}
	}
}

/* How many of the outer nodes of the stack in hand are heavy, or groups. */
static size_t heavy_depth(const struct tree_maker *maker)
{
	uint64_t hash = 0;

	for (size_t depth = 0; maker->shares && depth < maker->stack.len; depth++) {
		hash = hash__mix(hash, place_of(maker->stack.items[depth]));
		if (depth >= maker->flame->group_depth &&
		    maker->shares[hash % COUNTERS] < maker->least_share)
			return depth;
	}
	return maker->stack.len;
}

/* Adds what stays of the stack in hand, and returns its innermost node. */
static uint32_t add_stack(struct tree_maker *maker)
{
	const struct flame_nodes *stack = &maker->stack;
	struct flame_node rare = { .frame = maker->rare_frame, .site = NO_HANDLE };
	size_t heavy = heavy_depth(maker), own = SIZE_MAX, self = SIZE_MAX;
	bool has_gap = false;
	uint32_t node = 0;

	for (size_t depth = heavy; depth < stack->len; depth++) {
		const struct flame_frame *frame =
			&maker->flame->frames.items[stack->items[depth].frame];

		own = frame->own ? depth : own;
		self = frame->gives_self ? self : depth;
	}
	for (size_t depth = 0; depth < stack->len; depth++) {
		bool stays = depth < heavy || depth == own || depth == self;

		if (stays)
			node = add_node(maker, has_gap ? add_node(maker, node, rare) : node,
					stack->items[depth]);
		has_gap = !stays;
	}
	return node;
}

/* Gives up if the tree outgrows @most_nodes. */
static bool add_layer(struct tree_maker *maker, struct flame_layer *layer, size_t most_nodes)
{
	const struct table *table = layer->table;
	const uint32_t *contexts = table->tally_contexts.items;
	/* By stack, one more than its tally that was added last: each slice of time repeats it. */
	AUTO_FREE uint32_t *known = NEW_ARRAY(uint32_t,
					      stack_table__count(&table->profile->stacks));

	layer->leaves.len = 0;

	uint32_t *leaves = vec__extend(&layer->leaves, table->tally_contexts.len);

	for (uint32_t i = layer->leaves.len; i-- && maker->flame->nodes.len <= most_nodes;) {
		uint32_t *other = &known[table__tallies(table)->items[i].key.stack];

		if (!table__counts(table, i)) {
			leaves[i] = NO_HANDLE;
		} else if (*other && contexts[*other - 1] == contexts[i]) {
			leaves[i] = leaves[*other - 1];
		} else {
			flame__read_stack(maker->flame, layer, i, &maker->stack);
			leaves[i] = add_stack(maker);
			*other = i + 1;
		}
	}
	return maker->flame->nodes.len <= most_nodes;
}

static bool try_tree(struct tree_maker *maker, size_t most_nodes)
{
	maker->flame->nodes.len = 0;
	u64_map__deinit(&maker->node_keys);
	add_node(maker, NO_HANDLE, (struct flame_node){ .frame = 0, .site = NO_HANDLE });
	vec__for_each(layer, &maker->flame->layers)
		if (!add_layer(maker, layer, most_nodes))
			return false;
	return true;
}

static size_t count_heavy(const struct tree_maker *maker)
{
	size_t count = 0;

	for (size_t i = 0; i < COUNTERS; i++)
		count += maker->shares[i] >= maker->least_share;
	return count;
}

static void make_thin_tree(struct tree_maker *maker, size_t most_nodes)
{
	struct flame_frame rare = { RARE_CALLS, "", .kind = FLAME_UNKNOWN, .function = NO_HANDLE };

	maker->rare_frame = flame__add_frame(maker->flame, rare);
	maker->shares = NEW_ARRAY(float, COUNTERS);
	vec__for_each(layer, &maker->flame->layers)
		count_shares(maker, layer);
	maker->least_share = 1e-9F;
	while (maker->least_share < 1 && count_heavy(maker) > most_nodes / 2)
		maker->least_share *= 2;
	while (!try_tree(maker, 2 * maker->least_share < 1 ? most_nodes : SIZE_MAX))
		maker->least_share *= 2;
}

void flame__make_tree(struct flame *flame, size_t most_nodes)
{
	struct tree_maker maker = { .flame = flame };

	if (!try_tree(&maker, most_nodes))
		make_thin_tree(&maker, most_nodes);
	u64_map__deinit(&maker.node_keys);
	vec__free(&maker.stack);
	free(maker.shares);
	flame__rank_dsos(flame);
}
