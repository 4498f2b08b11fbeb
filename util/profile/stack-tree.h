/*
 * A table's stacks as a tree that has no nodes. They are put in an order in which those that begin
 * alike are neighbours, and each knows how many of its outer frames it shares with the one before:
 *
 *	place	stack			shared
 *	0	main;parse		0
 *	1	main;parse;lex		2
 *	2	main;parse;lex		ALL_FRAMES
 *	3	main;emit		1
 *
 * What would be a node is then a *run* of places: main;parse is the first three. This takes a few
 * bytes for each stack, where nodes would take dozens for each frame.
 *
 * Stacks share a frame if they have the same functions and rows there, at whatever addresses. The
 * order is made block by block, so one node can be several runs; a call tree merges those.
 */
#pragma once

#include "util/profile/table.h"

#define ALL_FRAMES UINT32_MAX

/* A block is sorted within the cache, and by one thread. No run goes beyond its block. */
enum { PLACES_IN_A_BLOCK = 1 << 14 };

struct stack_run {
	uint32_t first, end;
};

struct sorted_stack {
	const char *outermost;
	uint32_t frames : 29, width : 3;
	uint32_t tally;
};

static inline struct call_path sorted_stack__path(const struct sorted_stack *stack,
						  const struct frame_names *names)
{
	return (struct call_path){ names, stack->outermost, stack->frames, stack->width };
}

/* For some rows, the places whose unshared frames have that row. */
struct row_index {
	struct stack_run *lists; /* by row, where its places are; empty if it is not indexed */
	uint32_t *places;
};

struct stack_tree {
	const struct table *table;
	struct u32_vec order; /* the tally in each place */
	uint32_t *shared; /* by place, and a 0 after the last; NULL until they are sorted */
	struct sorted_stack *stacks; /* by place: a short cut, which a large tree does without */
	struct weight *
		*sums; /* for each block, of its places before each multiple of 1 << @sum_shift */
	unsigned int sum_shift;
	struct row_index index;
};

/* This costs nothing: the work waits for stack_tree__sort(), which all that is below needs. */
struct stack_tree *stack_tree__new(const struct table *table);
void stack_tree__free(struct stack_tree *tree);

void stack_tree__sort(struct stack_tree *tree);

static inline struct call_path stack_tree__path(const struct stack_tree *tree, uint32_t place)
{
	if (!tree->stacks)
		return table__path(tree->table, tree->order.items[place]);
	return sorted_stack__path(&tree->stacks[place], table__names(tree->table));
}

/* For a @place that will soon be read, or that is past the end. */
static inline void stack_tree__prefetch(const struct stack_tree *tree, size_t place)
{
	if (tree->stacks && place < tree->order.len)
		__builtin_prefetch(tree->stacks[place].outermost);
}

static inline uint32_t stack_tree__context(const struct stack_tree *tree, uint32_t place)
{
	return tree->table->tally_contexts.items[tree->order.items[place]];
}

/* The places from @first on that share so many @frames with it, which are at least 1. */
static inline struct stack_run stack_tree__run(const struct stack_tree *tree, uint32_t first,
					       uint32_t frames)
{
	uint32_t end = first + 1;

	while (tree->shared[end] >= frames)
		end++;
	return (struct stack_run){ first, end };
}

/* @run is each of the runs into which @whole falls if its stacks must share so many @frames. */
#define stack_tree__for_each_run(run, tree, whole, frames) \
	for (struct stack_run run = { 0, (whole).first };  \
	     run.end < (whole).end && (run = stack_tree__run(tree, run.end, frames), true);)

struct weight stack_tree__weigh(const struct stack_tree *tree, struct stack_run run);

/*
 * Indexes the rows from @rank on, before @end, or as many as there is room for. Returns the rank
 * after the last. While only those are asked for, nothing changes the tree, and threads may share
 * it.
 */
size_t stack_tree__index_rows(struct stack_tree *tree, size_t rank, size_t end);

/* The places, in order, whose unshared frames have @row. They are borrowed from the index. */
struct u32_vec stack_tree__find_row(struct stack_tree *tree, uint32_t row);
