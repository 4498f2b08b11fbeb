#include "util/profile/call-tree.h"

#include "util/profile/stack-tree.h"

/* The last depth of a cursor that follows each of its stacks to its end. */
#define EVERY_END ((struct call_depth){ ALL_FRAMES, 0 })

/* Some stacks that are alike so far, how far along them a branch is, and where it is going. */
struct cursor {
	struct stack_run run;
	struct call_depth at, last;
};

struct moved_cursor {
	struct cursor cursor;
	uint32_t child; /* of the branch that it came from */
};

struct call_tree {
	const struct table *table;
	struct stack_tree *stacks;
	struct branch root;
	struct arena arena;

	/* While a branch's children are being made. */
	VEC(struct moved_cursor) moved;
	struct u64_map functions; /* numbers the children, and counts their cursors */
};

/* @path is that of any of @cursor's stacks. */
static inline void add_cursor(struct call_tree *tree, struct call_path path, struct cursor cursor)
{
	uint32_t key = tree->table->view.branches_by_line ?
			       call_path__site(path, cursor.at) :
			       table__function_at(tree->table, path, cursor.at);
	struct u64_entries *children = &tree->functions.entries;
	uint32_t child = tree->moved.len ? vec__last(&tree->moved)->child : 0;

	if (!children->len || children->items[child].key != key)
		child = u64_map__number(&tree->functions, key);
	children->items[child].value++;
	vec__push(&tree->moved, (struct moved_cursor){ cursor, child });
}

static void move(struct call_tree *tree, struct cursor cursor)
{
	int side = call_depth__compare(cursor.at, cursor.last);

	if (!side)
		return;

	struct call_path path = stack_tree__path(tree->stacks, cursor.run.first);

	cursor.at = side < 0 ? call_path__inner(path, cursor.at) :
			       call_path__outer(path, cursor.at);
	if (cursor.last.frame != ALL_FRAMES || cursor.at.level) {
		add_cursor(tree, path, cursor);
		return;
	}
	stack_tree__for_each_run(run, tree->stacks, cursor.run, cursor.at.frame + 1) {
		if (run.first != cursor.run.first)
			path = stack_tree__path(tree->stacks, run.first);
		if (call_path__reaches(path, cursor.at))
			add_cursor(tree, path, (struct cursor){ run, cursor.at, EVERY_END });
	}
}

static int heaviest_first(const void *a, const void *b, void *table)
{
	const struct branch *left = a, *right = b;

	return COMPARE(table__value(table, &right->weight), table__value(table, &left->weight)) ?:
		       COMPARE(left->function, right->function)					?:
		       COMPARE(left->site, right->site);
}

/* Makes a child of @parent for each function that a moved cursor has reached. */
static void branch_out(struct call_tree *tree, struct branch *parent)
{
	const struct u64_entries *counts = &tree->functions.entries;
	struct branch *children = arena__alloc(&tree->arena, counts->len * sizeof(*children));
	struct cursor *room = TAKE(parent->cursors);

	if (tree->moved.len > parent->cursor_count)
		room = arena__alloc(&tree->arena, tree->moved.len * sizeof(*room));
	for (size_t i = 0; i < counts->len; i++) {
		uint32_t key = counts->items[i].key;

		children[i] = (struct branch){ key, .parent = parent, .cursors = room };
		if (tree->table->view.branches_by_line) {
			children[i].site = key;
			children[i].function = profile__site(tree->table->profile, key)->function;
		}
		room += counts->items[i].value;
	}
	vec__for_each(moved, &tree->moved) {
		struct branch *child = &children[moved->child];
		struct weight weight = stack_tree__weigh(tree->stacks, moved->cursor.run);

		weight__add(&child->weight, &weight);
		child->cursors[child->cursor_count++] = moved->cursor;
	}
	qsort_r(children, counts->len, sizeof(*children), heaviest_first, (void *)tree->table);
	parent->children = children;
	parent->child_count = counts->len;
	tree->moved.len = 0;
	u64_map__deinit(&tree->functions);
}

uint32_t call_tree__children(struct call_tree *tree, struct branch *branch)
{
	if (branch->cursors) {
		for (uint32_t i = 0; i < branch->cursor_count; i++) {
			if (i + ITEMS_AHEAD < branch->cursor_count)
				stack_tree__prefetch(tree->stacks,
						     branch->cursors[i + ITEMS_AHEAD].run.first);
			move(tree, branch->cursors[i]);
		}
		branch_out(tree, branch);
	}
	return branch->child_count;
}

static struct call_tree *begin(const struct table *table)
{
	struct call_tree *tree = NEW(struct call_tree);

	tree->table = table;
	tree->stacks = table->tree;
	tree->root.function = NO_HANDLE;
	stack_tree__sort(tree->stacks);
	return tree;
}

static struct call_tree *finish(struct call_tree *tree)
{
	branch_out(tree, &tree->root);
	for (uint32_t i = 0; i < tree->root.child_count; i++)
		weight__add(&tree->root.weight, &tree->root.children[i].weight);
	return tree;
}

/* Start-up frames are left out of a stack, unless it is they that are being looked at. */
static struct call_depth first_shown(const struct call_tree *tree, struct call_path path,
				     struct call_depth looked_at)
{
	struct call_depth first = table__after_start_up(tree->table, path);

	return call_depth__compare(looked_at, first) < 0 ? (struct call_depth){ 0 } : first;
}

/* Starts @run on the way between the site at @inner and its outermost caller. */
static void start_callers(struct call_tree *tree, struct call_path path, struct stack_run run,
			  struct call_depth inner, enum call_order order)
{
	struct call_depth outer = first_shown(tree, path, inner);

	add_cursor(tree, path,
		   order == ORDER_CALLER ? (struct cursor){ run, outer, inner } :
					   (struct cursor){ run, inner, outer });
}

static inline bool is_in_row(const struct call_tree *tree, const struct row *row,
			     struct call_path path, struct call_depth at)
{
	const uint32_t *parts = tree->table->parts.items;

	return parts[call_path__site(path, at)] == parts[row->site];
}

/* Starts each of @stacks at its self time, or with children at its innermost site in @row. */
static void start_at_innermost(struct call_tree *tree, const struct row *row,
			       struct stack_run stacks, enum call_order order)
{
	bool children = tree->table->view.children;

	stack_tree__for_each_run(run, tree->stacks, stacks, ALL_FRAMES) {
		struct call_path path = stack_tree__path(tree->stacks, run.first);
		struct call_depth at = children ? call_path__innermost(path) :
						  table__self_depth(tree->table, path);

		while (children && !is_in_row(tree, row, path, at))
			at = call_path__outer(path, at);
		if (is_in_row(tree, row, path, at))
			start_callers(tree, path, run, at, order);
	}
}

/* Of @run, those that end @at show how they got there, and the others what they go on to call. */
static void start_at_outermost(struct call_tree *tree, struct call_path path, struct stack_run run,
			       struct call_depth at)
{
	if (!call_path__reaches(path, call_path__inner(path, at))) {
		struct stack_run ended = stack_tree__run(tree->stacks, run.first, ALL_FRAMES);

		if (!call_depth__compare(table__self_depth(tree->table, path), at))
			start_callers(tree, path, ended, at, ORDER_CALLER);
		run.first = ended.end;
	}
	if (run.first < run.end)
		add_cursor(tree, path, (struct cursor){ run, at, EVERY_END });
}

struct call_tree *call_tree__of_row(const struct table *table, const struct row *row,
				    enum call_order order)
{
	struct call_tree *tree = begin(table);
	struct u32_vec places = stack_tree__find_row(tree->stacks, row - table->rows.items);
	struct stack_run run = { 0 };

	vec__for_each(place, &places) {
		if (vec__last(&places) - place >= ITEMS_AHEAD)
			stack_tree__prefetch(tree->stacks, place[ITEMS_AHEAD]);
		if (*place < run.end) /* the row has called itself */
			continue;

		struct call_path path = stack_tree__path(tree->stacks, *place);
		struct call_depth at = { tree->stacks->shared[*place], 0 };

		while (!is_in_row(tree, row, path, at))
			at = call_path__inner(path, at);
		run = stack_tree__run(tree->stacks, *place, at.frame + 1);
		if (table->view.children && order == ORDER_CALLER)
			start_at_outermost(tree, path, run, at);
		else
			start_at_innermost(tree, row, run, order);
	}
	return finish(tree);
}

/* Starts the stacks from @place on that have @function where it does. Returns the next to try. */
static uint32_t start_at_function(struct call_tree *tree, uint32_t place, uint32_t function,
				  enum call_order order)
{
	struct call_path path = stack_tree__path(tree->stacks, place);

	call_path__for_each_from(at, path, tree->stacks->shared[place]) {
		if (table__function_at(tree->table, path, at) != function)
			continue;

		struct stack_run run = stack_tree__run(tree->stacks, place, at.frame + 1);

		if (order == ORDER_CALLEE)
			start_callers(tree, path, run, at, order);
		else
			add_cursor(tree, path, (struct cursor){ run, at, EVERY_END });
		return run.end;
	}
	return stack_tree__run(tree->stacks, place, ALL_FRAMES).end;
}

struct call_tree *call_tree__of_function(const struct table *table, uint32_t function,
					 enum call_order order)
{
	struct call_tree *tree = begin(table);

	for (uint32_t place = 0; place < tree->stacks->order.len;)
		place = start_at_function(tree, place, function, order);
	return finish(tree);
}

/* Starts the whole of each of @stacks. One that only starts up is shown as its innermost site. */
static void start_whole(struct call_tree *tree, struct stack_run stacks, enum call_order order)
{
	for (struct stack_run run = { 0, stacks.first }; run.end < stacks.end;) {
		struct call_path path = stack_tree__path(tree->stacks, run.end);
		struct call_depth first = table__after_start_up(tree->table, path);
		struct call_depth last = call_path__innermost(path);
		bool goes_on = order == ORDER_CALLER && call_path__reaches(path, first);

		run = stack_tree__run(tree->stacks, run.end,
				      goes_on ? first.frame + 1 : ALL_FRAMES);
		if (goes_on)
			add_cursor(tree, path, (struct cursor){ run, first, EVERY_END });
		else if (order == ORDER_CALLER)
			add_cursor(tree, path, (struct cursor){ run, last, last });
		else
			start_callers(tree, path, run, table__self_depth(tree->table, path), order);
	}
}

struct call_tree *call_tree__of_table(const struct table *table, enum call_order order)
{
	struct call_tree *tree = begin(table);

	start_whole(tree, (struct stack_run){ 0, tree->stacks->order.len }, order);
	return finish(tree);
}

struct stack_runs VEC_MEMBERS(struct stack_run);

/* The runs of each context, for the caller to free. */
static struct stack_runs *runs_by_context(const struct stack_tree *stacks)
{
	struct stack_runs *runs = NEW_ARRAY(struct stack_runs, stacks->table->contexts.len);
	struct stack_run all = { 0, stacks->order.len };

	stack_tree__for_each_run(run, stacks, all, 1) {
		struct stack_runs *own = &runs[stack_tree__context(stacks, run.first)];

		if (own->len && vec__last(own)->end == run.first)
			vec__last(own)->end = run.end;
		else
			vec__push(own, run);
	}
	return runs;
}

struct call_tree *call_tree__of_groups(const struct table *table, enum call_order order)
{
	struct call_tree *tree = begin(table);
	AUTO_FREE struct stack_runs *runs = runs_by_context(tree->stacks);
	AUTO_VEC struct u64_entries ranked = { 0 };
	struct branch *root = &tree->root;

	for (size_t i = 0; i < table->contexts.len; i++)
		vec__push(&ranked,
			  (struct u64_entry){
				  i, table__value(table, &table->contexts.items[i].weight) });
	u64_entries__rank(&ranked);
	root->weight = table->passed;
	root->children = arena__alloc(&tree->arena, ranked.len * sizeof(*root->children));
	vec__for_each(entry, &ranked) {
		const struct table_context *context = &table->contexts.items[entry->key];
		struct branch *branch = &root->children[root->child_count++];

		*branch = (struct branch){
			NO_HANDLE,
			.task = table__tallies(table)->items[context->last_tally].key.task,
			.weight = context->weight, .parent = root
		};
		vec__for_each(run, &runs[entry->key])
			start_whole(tree, *run, order);
		branch_out(tree, branch);
		vec__free(&runs[entry->key]);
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
