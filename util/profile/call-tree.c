#include "util/profile/call-tree.h"

enum cursor_kind {
	CURSOR_SUBTREE, /* goes on into all the node's children */
	CURSOR_CALLEES, /* the same, but leaves out the node's self weight */
	CURSOR_OUTWARDS, /* goes on to the node's parent */
	CURSOR_INWARDS, /* goes on along a path */
};

/* Some stacks, and how far along them a branch is. */
struct cursor {
	uint32_t node;
	enum cursor_kind kind;
	const struct weight *weight; /* for OUTWARDS and INWARDS */
	const uint32_t *path; /* for INWARDS: the nodes still to come, then NO_HANDLE */
};

struct call_tree {
	const struct table *table;
	struct branch root;
	struct arena arena;
	VEC(struct cursor) moved; /* the cursors of the children being made */
};

static const struct node *node_at(const struct call_tree *tree, uint32_t node)
{
	return &tree->table->nodes.items[node];
}

/* More than its total less its self weight, where inlines gave it theirs. */
static struct weight weigh_callees(const struct call_tree *tree, const struct node *node)
{
	struct weight weight = { 0 };

	for (uint32_t child = node->first_child; child != NO_HANDLE;
	     child = node_at(tree, child)->next_sibling)
		weight__add(&weight, &node_at(tree, child)->total);
	return weight;
}

static const struct weight *weigh_without_callees(struct call_tree *tree, const struct node *node)
{
	struct weight rest = node->total, callees = weigh_callees(tree, node);

	weight__subtract(&rest, &callees);
	return arena__dup(&tree->arena, &rest, sizeof(rest));
}

static struct weight weigh(const struct call_tree *tree, const struct cursor *cursor)
{
	const struct node *node = node_at(tree, cursor->node);

	if (cursor->weight)
		return *cursor->weight;
	return cursor->kind == CURSOR_CALLEES ? weigh_callees(tree, node) : node->total;
}

static void go_into_children(struct call_tree *tree, const struct node *node)
{
	for (uint32_t child = node->first_child; child != NO_HANDLE;
	     child = node_at(tree, child)->next_sibling)
		vec__push(&tree->moved, (struct cursor){ .node = child, .kind = CURSOR_SUBTREE });
}

/* Start-up frames are left out of a stack, unless it is they that are being looked at. */
static bool is_shown_from(const struct node *node, const struct node *from)
{
	return node->function != NO_HANDLE && (!node->starts_up || from->starts_up);
}

static void move(struct call_tree *tree, struct cursor cursor)
{
	const struct node *node = node_at(tree, cursor.node);

	if (cursor.kind == CURSOR_SUBTREE || cursor.kind == CURSOR_CALLEES) {
		go_into_children(tree, node);
		return;
	}
	cursor.node = cursor.kind == CURSOR_OUTWARDS ? node->parent : *cursor.path++;
	if (cursor.node != NO_HANDLE && is_shown_from(node_at(tree, cursor.node), node))
		vec__push(&tree->moved, cursor);
}

static int heaviest_first(const void *a, const void *b, void *table)
{
	const struct branch *left = a, *right = b;

	return COMPARE(table__value(table, &right->weight), table__value(table, &left->weight)) ?:
		       COMPARE(left->function, right->function);
}

/* Makes a child of @parent for each function that a moved cursor has reached. */
static void branch_out(struct call_tree *tree, struct branch *parent)
{
	SCOPED(u64_map) struct u64_map counts = { 0 };

	vec__for_each(cursor, &tree->moved)
		++*u64_map__at(&counts, node_at(tree, cursor->node)->function);

	struct branch *children = arena__alloc(&tree->arena,
					       counts.entries.len * sizeof(*children));

	for (size_t i = 0; i < counts.entries.len; i++) {
		children[i].function = counts.entries.items[i].key;
		children[i].parent = parent;
		children[i].cursors = arena__alloc(&tree->arena, counts.entries.items[i].value *
									 sizeof(struct cursor));
	}
	vec__for_each(cursor, &tree->moved) {
		uint32_t function = node_at(tree, cursor->node)->function;
		struct branch *child = &children[u64_map__number(&counts, function)];
		struct weight weight = weigh(tree, cursor);

		weight__add(&child->weight, &weight);
		child->cursors[child->cursor_count++] = *cursor;
	}
	qsort_r(children, counts.entries.len, sizeof(*children), heaviest_first,
		(void *)tree->table);
	parent->children = children;
	parent->child_count = counts.entries.len;
	parent->cursors = NULL;
	tree->moved.len = 0;
}

uint32_t call_tree__children(struct call_tree *tree, struct branch *branch)
{
	if (branch->cursors) {
		for (uint32_t i = 0; i < branch->cursor_count; i++)
			move(tree, branch->cursors[i]);
		branch_out(tree, branch);
	}
	return branch->child_count;
}

static struct call_tree *begin(const struct table *table)
{
	struct call_tree *tree = NEW(struct call_tree);

	tree->table = table;
	tree->root.function = NO_HANDLE;
	return tree;
}

static struct call_tree *finish(struct call_tree *tree)
{
	branch_out(tree, &tree->root);
	for (uint32_t i = 0; i < tree->root.child_count; i++)
		weight__add(&tree->root.weight, &tree->root.children[i].weight);
	return tree;
}

static void start_outwards(struct call_tree *tree, uint32_t node, const struct weight *weight)
{
	if (weight->samples)
		vec__push(&tree->moved, (struct cursor){ node, CURSOR_OUTWARDS, weight, NULL });
}

/* Starts at the outermost caller of @leaf's self weight, less what is shown under its callees. */
static void start_inwards(struct call_tree *tree, uint32_t leaf)
{
	const struct node *node = node_at(tree, leaf);
	const struct weight *weight = &node->self;
	size_t depth = 0;

	if (tree->table->view.children && weight->samples)
		weight = weigh_without_callees(tree, node);
	if (!weight->samples)
		return;
	for (uint32_t at = leaf; is_shown_from(node_at(tree, at), node);
	     at = node_at(tree, at)->parent)
		depth++;

	uint32_t *path = arena__alloc(&tree->arena, (depth + 1) * sizeof(*path));

	path[depth] = NO_HANDLE;
	for (uint32_t at = leaf; depth--; at = node_at(tree, at)->parent)
		path[depth] = at;
	vec__push(&tree->moved, (struct cursor){ path[0], CURSOR_INWARDS, weight, path + 1 });
}

static uint32_t ancestor_in_row(const struct call_tree *tree, const struct node *node)
{
	uint32_t at = node->parent;

	while (node_at(tree, at)->row != node->row)
		at = node_at(tree, at)->parent;
	return at;
}

/* Starts each stack that passes through @row at its innermost frame there. */
static void start_outwards_from_row(struct call_tree *tree, const struct row *row)
{
	SCOPED(u64_map) struct u64_map nodes = { 0 };

	for (uint32_t at = row->first_node; at != NO_HANDLE; at = node_at(tree, at)->next_of_row)
		u64_map__number(&nodes, at);

	struct weight *weights = arena__alloc(&tree->arena, nodes.entries.len * sizeof(*weights));

	for (size_t i = 0; i < nodes.entries.len; i++) {
		const struct node *node = node_at(tree, nodes.entries.items[i].key);

		weight__add(&weights[i], &node->total);
		if (!node->outermost)
			weight__subtract(
				&weights[u64_map__number(&nodes, ancestor_in_row(tree, node))],
				&node->total);
	}
	for (size_t i = 0; i < nodes.entries.len; i++)
		start_outwards(tree, nodes.entries.items[i].key, &weights[i]);
}

struct call_tree *call_tree__of_row(const struct table *table, const struct row *row,
				    enum call_order order)
{
	struct call_tree *tree = begin(table);
	bool children = table->view.children;

	if (children && order == ORDER_CALLEE) {
		start_outwards_from_row(tree, row);
		return finish(tree);
	}
	for (uint32_t at = row->first_node; at != NO_HANDLE; at = node_at(tree, at)->next_of_row) {
		const struct node *node = node_at(tree, at);

		if (order == ORDER_CALLEE)
			start_outwards(tree, at, &node->self);
		else if (!children || node->outermost)
			start_inwards(tree, at);
		if (children && node->outermost && node->first_child != NO_HANDLE)
			vec__push(&tree->moved,
				  (struct cursor){ .node = at, .kind = CURSOR_CALLEES });
	}
	return finish(tree);
}

struct call_tree *call_tree__of_function(const struct table *table, uint32_t function,
					 enum call_order order)
{
	struct call_tree *tree = begin(table);
	AUTO_FREE bool *within = NEW_ARRAY(bool, table->nodes.len);

	for (uint32_t at = 0; at < table->nodes.len; at++) {
		const struct node *node = node_at(tree, at);
		bool recursive = node->parent != NO_HANDLE && within[node->parent];

		within[at] = recursive || node->function == function;
		if (recursive || !within[at])
			continue;
		if (order == ORDER_CALLEE)
			start_outwards(tree, at, &node->total);
		else
			vec__push(&tree->moved,
				  (struct cursor){ .node = at, .kind = CURSOR_SUBTREE });
	}
	return finish(tree);
}

/* Starts what @at gives to a tree of whole stacks. */
static void start_at_node(struct call_tree *tree, uint32_t at, enum call_order order)
{
	static const uint32_t no_path = NO_HANDLE;
	const struct node *node = node_at(tree, at);

	if (order == ORDER_CALLEE) {
		start_outwards(tree, at, &node->self);
	} else if (node->starts_up) {
		const struct weight *own = weigh_without_callees(tree, node);

		if (own->samples)
			vec__push(&tree->moved,
				  (struct cursor){ at, CURSOR_INWARDS, own, &no_path });
	}
	if (order == ORDER_CALLEE || !(node->starts_up || node->parent == NO_HANDLE))
		return;
	for (uint32_t child = node->first_child; child != NO_HANDLE;
	     child = node_at(tree, child)->next_sibling)
		if (!node_at(tree, child)->starts_up)
			vec__push(&tree->moved,
				  (struct cursor){ .node = child, .kind = CURSOR_SUBTREE });
}

struct call_tree *call_tree__of_table(const struct table *table, enum call_order order)
{
	struct call_tree *tree = begin(table);

	for (uint32_t at = 0; at < table->nodes.len; at++)
		start_at_node(tree, at, order);
	return finish(tree);
}

/* The nodes under one root. */
struct node_group {
	struct u32_vec nodes; /* the root first */
	uint32_t task;
};

struct node_groups VEC_MEMBERS(struct node_group);

static struct node_groups group_nodes(const struct table *table)
{
	AUTO_FREE uint32_t *group_of = NEW_ARRAY(uint32_t, table->nodes.len);
	struct node_groups groups = { 0 };

	vec__reserve(&groups, 1);
	for (uint32_t at = 0; at < table->nodes.len; at++) {
		uint32_t parent = table->nodes.items[at].parent;

		group_of[at] = parent == NO_HANDLE ? groups.len : group_of[parent];
		if (parent == NO_HANDLE)
			vec__extend(&groups, 1);
		vec__push(&groups.items[group_of[at]].nodes, at);
	}
	for (size_t i = 0; i < table->leaves.len; i++)
		if (table->leaves.items[i] != NO_HANDLE)
			groups.items[group_of[table->leaves.items[i]]].task =
				table__tallies(table)->items[i].key.task;
	return groups;
}

static int heaviest_group_first(const void *a, const void *b, void *context)
{
	const struct table *table = context;
	uint32_t left = ((const struct node_group *)a)->nodes.items[0];
	uint32_t right = ((const struct node_group *)b)->nodes.items[0];

	return COMPARE(table__value(table, &table->nodes.items[right].total),
		       table__value(table, &table->nodes.items[left].total)) ?: COMPARE(left, right);
}

struct call_tree *call_tree__of_groups(const struct table *table, enum call_order order)
{
	struct call_tree *tree = begin(table);
	AUTO_VEC struct node_groups groups = group_nodes(table);
	struct branch *root = &tree->root;

	vec__sort_with(&groups, heaviest_group_first, (void *)table);
	root->weight = table->passed;
	root->children = arena__alloc(&tree->arena, groups.len * sizeof(*root->children));
	vec__for_each(group, &groups) {
		struct branch *branch = &root->children[root->child_count++];

		*branch = (struct branch){ NO_HANDLE, .task = group->task, .parent = root,
					   .weight = node_at(tree, group->nodes.items[0])->total };
		vec__for_each(node, &group->nodes)
			start_at_node(tree, *node, order);
		branch_out(tree, branch);
		vec__free(&group->nodes);
	}
	return tree;
}

void call_tree__free(struct call_tree *tree)
{
	if (!tree)
		return;
	arena__deinit(&tree->arena);
	vec__free(&tree->moved);
	free(tree);
}

struct branch *call_tree__root(struct call_tree *tree)
{
	return &tree->root;
}
