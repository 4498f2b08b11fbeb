/*
 * Those of the C library and of compiled languages are known by name. An interpreter has many more,
 * which change with each release. They are told by the tree: they are not the user's own, and each
 * passes nearly all its weight to the next.
 */
#include "util/profile/start-up.h"

#include <fnmatch.h>

#include "util/base/text.h"

#define NEARLY_ALL_PERCENT 90
#define NEXT_TO_NONE_PERCENT 1

/* As fnmatch() takes them. */
static const char *const known_names[] = {
	/* C */
	"_start",
	"_start_c",
	"_dl_start_user",
	"*libc_start_*",
	"clone",
	"clone3",
	"__clone",
	"__clone3",
	"__GI___clone*",
	"start_thread",
	"thread_start",
	/* C++ */
	"execute_native_thread_routine",
	"std::thread::_*",
	"*std::__invoke*",
	"*std::__thread_*",
	/* Rust */
	"std::rt::*",
	"std::panic*",
	"std::sys*",
	"std::thread::Builder::*",
	"std::thread::lifecycle::*",
	"*core::ops::function::*",
	"<core::panic::*",
	"__rust_try",
	/* Go */
	"runtime.goexit*",
	"runtime.main",
	/* The kernel's threads */
	"ret_from_fork*",
	"kthread",
};

static const struct function *function_of(const struct table *table, const struct node *node)
{
	return profile__function(table->profile, node->function);
}

/* NULL unless it has nearly all of @node's weight. */
static const struct node *main_child(const struct table *table, const struct node *node)
{
	for (uint32_t at = node->first_child; at != NO_HANDLE;) {
		const struct node *child = &table->nodes.items[at];

		if (percent_of(table__value(table, &child->total),
			       table__value(table, &node->total)) >= NEARLY_ALL_PERCENT)
			return child;
		at = child->next_sibling;
	}
	return NULL;
}

static bool has_known_name(const struct function *function)
{
	size_t length = strlen(function->name);

	array__for_each(name, known_names) {
		const char *letters = *name + (**name == '*');

		/* Broken stacks start anywhere, and fnmatch() is too slow to ask about them all. */
		if (memmem(function->name, length, letters, strcspn(letters, "*")) &&
		    !fnmatch(*name, function->name, 0))
			return true;
	}
	return false;
}

static bool is_main(const struct function *function)
{
	return !strcmp(function->name, "main");
}

/* Stripping takes some of the names away, and Rust's main() only starts the user's. */
static bool is_known(const struct table *table, const struct node *node)
{
	const struct function *function = function_of(table, node);
	bool is_unnamed = !function->mangled && function->kind != FUNCTION_MARK;

	if (has_known_name(function) ||
	    (is_unnamed && text__starts_with(function->dso_name, "libc.")))
		return true;

	const struct node *child = is_unnamed || is_main(function) ? main_child(table, node) : NULL;

	return child && has_known_name(function_of(table, child));
}

/*
 * The first frame worth showing, on the trunk that begins at @first: the user's program, if the
 * trunk reaches it. Otherwise main(), or else the last before it forks or leaves its binary.
 */
static const struct node *first_worth_showing(const struct table *table, const struct node *first)
{
	const struct node *found = first;
	bool is_final = false;

	for (const struct node *node = first; node; node = main_child(table, node)) {
		const struct function *function = function_of(table, node);

		if (function->own)
			return node;
		is_final |= function->dso != function_of(table, first)->dso;
		if (!is_final)
			found = node;
		is_final |= is_main(function);
	}
	return found;
}

void start_up__find(const struct table *table, bool *is_start_up)
{
	const struct node *nodes = table->nodes.items;
	AUTO_FREE bool *is_opening = NEW_ARRAY(bool,
					       table->nodes.len); /* known, and all above too */

	for (size_t i = 0; i < table->nodes.len; i++) {
		uint32_t parent = nodes[i].parent;

		if (parent == NO_HANDLE) {
			is_opening[i] = true;
		} else if (is_opening[parent] && is_known(table, &nodes[i])) {
			is_opening[i] = is_start_up[nodes[i].function] = true;
		} else if (is_opening[parent] && nodes[parent].parent != NO_HANDLE &&
			   main_child(table, &nodes[parent]) == &nodes[i]) {
			for (uint32_t above = first_worth_showing(table, &nodes[i])->parent;
			     above != parent; above = nodes[above].parent)
				is_start_up[nodes[above].function] = true;
		}
	}
}

void table__mark_start_up(struct table *table)
{
	AUTO_FREE bool *is_start_up = NEW_ARRAY(bool, table->profile->names->functions.len);

	start_up__find(table, is_start_up);
	vec__for_each(node, &table->nodes) {
		if (node->parent == NO_HANDLE || !is_start_up[node->function])
			continue;

		const struct node *parent = &table->nodes.items[node->parent];

		node->starts_up = parent->starts_up || parent->parent == NO_HANDLE;
	}
}

bool *table__start_up_rows(const struct table *table)
{
	AUTO_FREE uint64_t *starting = NEW_ARRAY(uint64_t, table->rows.len);
	bool *flags = NEW_ARRAY(bool, table->rows.len);

	vec__for_each(node, &table->nodes) {
		if (!table->view.children || !node->starts_up || node->row == NO_HANDLE ||
		    !node->outermost)
			continue;

		const struct row *row = &table->rows.items[node->row];
		uint64_t total = table__value(table, &row->total);

		starting[node->row] += table__value(table, &node->total);
		flags[node->row] = percent_of(starting[node->row], total) >= NEARLY_ALL_PERCENT &&
				   percent_of(table__value(table, &row->self), total) <
					   NEXT_TO_NONE_PERCENT;
	}
	return flags;
}
