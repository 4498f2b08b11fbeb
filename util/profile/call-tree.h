/*
 * Callers and callees as trees of functions. A branch's children are worked out from the table's
 * stacks when they are first asked for, so a tree costs only what is shown of it.
 */
#pragma once

#include "util/profile/table.h"

enum call_order {
	ORDER_CALLER, /* callers first: a branch's children are what it calls */
	ORDER_CALLEE, /* callees first: a branch's children are what calls it */
};

/* Lives as long as its tree. */
struct branch {
	uint32_t function; /* NO_HANDLE for the root, and for a group */
	uint32_t site; /* only if the view has branches by line */
	uint32_t task; /* of a group: the latest that it has samples of */
	struct weight weight;
	struct branch *parent;

	/* Set by call_tree__children(). */
	struct branch *children;
	uint32_t child_count;

	uint32_t cursor_count;
	struct cursor *cursors; /* where its stacks go on; NULL once the children are known */
};

struct call_tree;

/*
 * The stacks of one row, as perf shows them. With children in caller order, these are what the
 * row calls, beside the paths by which its self time was reached.
 */
struct call_tree *call_tree__of_row(const struct table *table, const struct row *row,
				    enum call_order order);

/* What @function calls, or what calls it. The root's only child is @function itself. */
struct call_tree *call_tree__of_function(const struct table *table, uint32_t function,
					 enum call_order order);

/* All stacks: a flame graph, or in callee order an inverted one. */
struct call_tree *call_tree__of_table(const struct table *table, enum call_order order);

/* The same, under a branch for each *group*: a combination of the keys that are not about code. */
struct call_tree *call_tree__of_groups(const struct table *table, enum call_order order);

void call_tree__free(struct call_tree *tree);
DEFINE_AUTO(call_tree);

struct branch *call_tree__root(struct call_tree *tree);

/* Fills in @branch's children, heaviest first, and returns how many there are. */
uint32_t call_tree__children(struct call_tree *tree, struct branch *branch);
