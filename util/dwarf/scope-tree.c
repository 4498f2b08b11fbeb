#include "util/dwarf/scope-tree.h"

enum { MOST_NESTING = 1024 };

/* How far below a scope its children have been sought. */
enum search_depth {
	SEARCH_NONE,
	SEARCH_NAMESPACES, /* where compilers put nearly every function */
	/* Also in types and other functions: methods of local classes, lambdas. */
	SEARCH_EVERYWHERE,
};

struct scope {
	Dwarf_Die die;
	struct address_index children;
	enum search_depth searched;
	bool damaged;
};

/* One pass over the DIEs below a scope. */
struct scan {
	struct scope_tree *tree;
	struct address_index found;
	enum search_depth search;
	bool in_unit; /* as opposed to in a function */
	bool damaged;
};

static uint32_t scope_tree__add(struct scope_tree *tree, const Dwarf_Die *die)
{
	vec__push(&tree->scopes, (struct scope){ .die = *die });
	return tree->scopes.len - 1;
}

static bool scan__take(struct scan *scan, Dwarf_Die *die)
{
	if (!address_index__add(&scan->found, die, scan->tree->scopes.len))
		return false;
	scope_tree__add(scan->tree, die);
	return true;
}

/* Takes @die if it is a scope with code, and tells whether to look below it. */
static bool scan__visit(struct scan *scan, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if (scan->in_unit) {
		if (tag == DW_TAG_subprogram)
			scan__take(scan, die);
		return tag == DW_TAG_namespace || tag == DW_TAG_module ||
		       scan->search == SEARCH_EVERYWHERE;
	}
	switch (tag) {
	case DW_TAG_inlined_subroutine:
		scan__take(scan, die);
		return false;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return !scan__take(scan, die);
	default:
		return false;
	}
}

static void scan__children(struct scan *scan, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die child;
	int status = depth < MOST_NESTING ? dwarf_child(parent, &child) : -1;

	for (; !status; status = dwarf_siblingof(&child, &child))
		if (scan__visit(scan, &child))
			scan__children(scan, &child, depth + 1);
	scan->damaged |= status < 0;
}

/* The child of the scope @handle that holds @address, or NO_HANDLE. */
static uint32_t scope_tree__child_at(struct scope_tree *tree, uint32_t handle, bool is_unit,
				     enum search_depth search, uint64_t address)
{
	struct scope *scope = &tree->scopes.items[handle];

	if (scope->searched < search) {
		struct scan scan = { .tree = tree, .search = search, .in_unit = is_unit };
		Dwarf_Die die = scope->die;

		vec__free(&scope->children);
		scan__children(&scan, &die, 0);
		address_index__sort(&scan.found);
		scope = &tree->scopes.items[handle];
		*scope = (struct scope){ die, scan.found, search, scan.damaged };
	}
	return address_index__find(&scope->children, address);
}

static uint32_t scope_tree__root(struct scope_tree *tree, Dwarf_Die *unit)
{
	const uint64_t *known = u64_map__find(&tree->roots, (uintptr_t)unit->addr);

	if (known)
		return *known;
	return *u64_map__at(&tree->roots, (uintptr_t)unit->addr) = scope_tree__add(tree, unit);
}

bool scope_tree__find(struct scope_tree *tree, Dwarf_Die *unit, uint64_t address,
		      struct die_vec *chain)
{
	uint32_t last = scope_tree__root(tree, unit);
	uint32_t next = scope_tree__child_at(tree, last, true, SEARCH_NAMESPACES, address);

	if (next == NO_HANDLE)
		next = scope_tree__child_at(tree, last, true, SEARCH_EVERYWHERE, address);
	while (next != NO_HANDLE && chain->len < MOST_NESTING) {
		last = next;
		vec__push(chain, tree->scopes.items[last].die);
		next = scope_tree__child_at(tree, last, false, SEARCH_NAMESPACES, address);
	}
	return !tree->scopes.items[last].damaged;
}

void scope_tree__deinit(struct scope_tree *tree)
{
	vec__for_each(scope, &tree->scopes)
		vec__free(&scope->children);
	vec__free(&tree->scopes);
	u64_map__deinit(&tree->roots);
}
