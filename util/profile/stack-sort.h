/* The order of a stack tree. Only stack-tree.c calls it. */
#pragma once

#include "util/profile/stack-tree.h"

/* What the sorting of all blocks has in common. */
struct frame_keys {
	uint32_t *keys; /* by frame; equal for those that have the same functions and rows */
	size_t limit; /* above any key, also of a context */
};

struct frame_keys frame_keys__make(const struct table *table);

/* Rearranges @block in @tree's order, and fills in what its places share, and their short cuts. */
void stack_tree__sort_block(struct stack_tree *tree, const struct frame_keys *frame_keys,
			    struct stack_run block);
