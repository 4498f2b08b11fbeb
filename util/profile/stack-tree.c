#include "util/profile/stack-tree.h"

#include "util/base/pool.h"
#include "util/profile/stack-sort.h"

enum {
	MOST_IN_A_SMALL_TREE = 1 << 19, /* which spends memory to save time */
	SUM_SHIFT_OF_A_LARGE_TREE = 4,
	MOST_INDEXED = 1 << 21, /* places, before those of the last row */
};

struct sorting {
	struct stack_tree *tree;
	struct frame_keys keys;
};

static size_t block_count(const struct stack_tree *tree)
{
	return howmany(tree->order.len, PLACES_IN_A_BLOCK);
}

struct stack_tree *stack_tree__new(const struct table *table)
{
	struct stack_tree *tree = NEW(struct stack_tree);

	tree->table = table;
	return tree;
}

void stack_tree__free(struct stack_tree *tree)
{
	if (!tree)
		return;
	for (size_t i = 0; i < block_count(tree); i++)
		free(tree->sums[i]);
	vec__free(&tree->order);
	free(tree->shared);
	free(tree->stacks);
	free(tree->sums);
	free(tree->index.lists);
	free(tree->index.places);
	free(tree);
}

static inline struct weight add_places(const struct stack_tree *tree, struct weight sum,
				       uint32_t first, uint32_t end)
{
	for (uint32_t place = first; place < end; place++) {
		struct weight weight = table__weight(tree->table, tree->order.items[place]);

		weight__add(&sum, &weight);
	}
	return sum;
}

static void make_block(void *context, size_t number)
{
	const struct sorting *sorting = context;
	struct stack_tree *tree = sorting->tree;
	uint32_t first = number * PLACES_IN_A_BLOCK, step = 1 << tree->sum_shift;
	uint32_t count = MIN(tree->order.len - first, PLACES_IN_A_BLOCK);

	stack_tree__sort_block(tree, &sorting->keys, (struct stack_run){ first, first + count });

	struct weight *sums = tree->sums[number] = NEW_ARRAY(struct weight, count / step + 1);

	for (uint32_t i = 0; i < count / step; i++)
		sums[i + 1] = add_places(tree, sums[i], first + i * step, first + (i + 1) * step);
}

void stack_tree__sort(struct stack_tree *tree)
{
	if (tree->shared)
		return;
	vec__reserve(&tree->order, tree->table->tally_contexts.len);
	table__for_each_tally(tally, tree->table)
		vec__push(&tree->order, tally);
	tree->shared = NEW_ARRAY(uint32_t, tree->order.len + 1);
	tree->sums = NEW_ARRAY(struct weight *, block_count(tree));
	if (tree->order.len <= MOST_IN_A_SMALL_TREE)
		tree->stacks = mem__resize(NULL, tree->order.len, sizeof(*tree->stacks));
	else
		tree->sum_shift = SUM_SHIFT_OF_A_LARGE_TREE;

	struct sorting sorting = { tree, frame_keys__make(tree->table) };

	pool__for_each(block_count(tree), make_block, &sorting);
	free(sorting.keys.keys);
}

static inline struct weight sum_before(const struct stack_tree *tree, uint32_t block,
				       uint32_t place)
{
	uint32_t steps = (place - block * PLACES_IN_A_BLOCK) >> tree->sum_shift;

	return add_places(tree, tree->sums[block][steps],
			  place >> tree->sum_shift << tree->sum_shift, place);
}

struct weight stack_tree__weigh(const struct stack_tree *tree, struct stack_run run)
{
	if (!((run.end - run.first) >> tree->sum_shift))
		return add_places(tree, (struct weight){ 0 }, run.first, run.end);

	uint32_t block = run.first / PLACES_IN_A_BLOCK;
	struct weight sum = sum_before(tree, block, run.end);
	struct weight before = sum_before(tree, block, run.first);

	weight__subtract(&sum, &before);
	return sum;
}

/* No list starts at 0, which leaves that to mark the rows that have none. */
static size_t make_lists(struct row_index *index, const struct table *table, size_t rank,
			 size_t end)
{
	size_t size = 1;

	free(index->lists);
	index->lists = NEW_ARRAY(struct stack_run, table->rows.len);
	for (; rank < end && size < MOST_INDEXED; rank++) {
		uint32_t row = table->ranking.items[rank];

		index->lists[row] = (struct stack_run){ size, size };
		size += table->rows.items[row].tally_count;
	}
	free(index->places);
	index->places = mem__resize(NULL, size, sizeof(*index->places));
	return rank;
}

static void fill_lists(struct stack_tree *tree)
{
	struct row_index *index = &tree->index;

	for (uint32_t place = 0; place < tree->order.len; place++) {
		if (tree->shared[place] == ALL_FRAMES)
			continue;

		stack_tree__prefetch(tree, place + ITEMS_AHEAD);

		struct call_path path = stack_tree__path(tree, place);
		uint32_t context = stack_tree__context(tree, place);

		call_path__for_each_from(at, path, tree->shared[place]) {
			uint32_t row = table__find_row(tree->table, context,
						       call_path__site(path, at));
			struct stack_run *list = row == NO_HANDLE ? NULL : &index->lists[row];

			if (list && list->first &&
			    (list->end == list->first || index->places[list->end - 1] != place))
				index->places[list->end++] = place;
		}
	}
}

size_t stack_tree__index_rows(struct stack_tree *tree, size_t rank, size_t end)
{
	stack_tree__sort(tree);
	end = make_lists(&tree->index, tree->table, rank, end);
	fill_lists(tree);
	return end;
}

struct u32_vec stack_tree__find_row(struct stack_tree *tree, uint32_t row)
{
	const struct u32_vec *ranking = &tree->table->ranking;

	/* Those who ask for one row are likely to go on to the next. */
	if (!tree->index.lists || !tree->index.lists[row].first) {
		size_t rank = 0;

		while (rank < ranking->len && ranking->items[rank] != row)
			rank++;
		stack_tree__index_rows(tree, rank, ranking->len);
	}

	struct stack_run list = tree->index.lists[row];

	return (struct u32_vec){ &tree->index.places[list.first], .len = list.end - list.first };
}
