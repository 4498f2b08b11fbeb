/*
 * Those of the C library and of compiled languages are known by name. An interpreter has many more,
 * which change with each release. They are told by the tree: they are not the user's own, and each
 * passes nearly all its weight to the next.
 */
#include "util/profile/start-up.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/profile/call-tree.h"
#include "util/profile/stack-tree.h"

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

struct start_up_search {
	const struct table *table;
	struct call_tree *tree;
	bool *is_start_up;
	uint8_t *name_verdicts; /* by function */
};

enum { NAME_UNTRIED, NAME_OTHER, NAME_KNOWN };

static const struct function *function_of(const struct start_up_search *search,
					  const struct branch *branch)
{
	return profile__function(search->table->profile, branch->function);
}

/* NULL unless it has nearly all of @branch's weight. */
static struct branch *main_child(const struct start_up_search *search, struct branch *branch)
{
	if (!call_tree__children(search->tree, branch) ||
	    percent_of(table__value(search->table, &branch->children->weight),
		       table__value(search->table, &branch->weight)) < NEARLY_ALL_PERCENT)
		return NULL;
	return branch->children;
}

static bool is_known_name(const struct function *function)
{
	if (function__is_address(function))
		return false;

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

static bool has_known_name(const struct start_up_search *search, const struct branch *branch)
{
	uint8_t *verdict = &search->name_verdicts[branch->function];

	if (*verdict == NAME_UNTRIED)
		*verdict = is_known_name(function_of(search, branch)) ? NAME_KNOWN : NAME_OTHER;
	return *verdict == NAME_KNOWN;
}

static bool is_main(const struct function *function)
{
	return !strcmp(function->name, "main");
}

/* Stripping takes some of the names away, and Rust's main() only starts the user's. */
static bool is_known(const struct start_up_search *search, struct branch *branch)
{
	const struct function *function = function_of(search, branch);
	bool is_unnamed = !function->mangled && function->kind != FUNCTION_MARK;

	/* A broken stack starts at a stray word, where nothing is mapped. */
	if (function->dso == NO_HANDLE)
		return false;
	if (has_known_name(search, branch) ||
	    (is_unnamed && text__starts_with(function->dso_name, "libc.")))
		return true;

	const struct branch *child = is_unnamed || is_main(function) ? main_child(search, branch) :
								       NULL;

	return child && has_known_name(search, child);
}

/*
 * The first frame worth showing, on the trunk that begins at @first: the user's program, if the
 * trunk reaches it. Otherwise main(), or else the last before it forks or leaves its binary.
 */
static const struct branch *first_worth_showing(const struct start_up_search *search,
						struct branch *first)
{
	const struct branch *found = first;
	bool is_final = false;

	for (struct branch *branch = first; branch; branch = main_child(search, branch)) {
		const struct function *function = function_of(search, branch);

		if (function->own)
			return branch;
		is_final |= function->dso != function_of(search, first)->dso;
		if (!is_final)
			found = branch;
		is_final |= is_main(function);
	}
	return found;
}

/* @opening is a group, or else it is known to start up, and so are all its callers. */
static void search_under(const struct start_up_search *search, struct branch *opening)
{
	for (uint32_t i = 0; i < call_tree__children(search->tree, opening); i++) {
		struct branch *child = &opening->children[i];

		if (is_known(search, child)) {
			search->is_start_up[child->function] = true;
			search_under(search, child);
		} else if (opening->function != NO_HANDLE && main_child(search, opening) == child) {
			for (const struct branch *above =
				     first_worth_showing(search, child)->parent;
			     above != opening; above = above->parent)
				search->is_start_up[above->function] = true;
		}
	}
}

void start_up__find(const struct table *table, bool *is_start_up)
{
	AUTO(call_tree) struct call_tree *tree = call_tree__of_groups(table, ORDER_CALLER);
	AUTO_FREE uint8_t *verdicts = NEW_ARRAY(uint8_t, table->profile->names->functions.len);
	struct start_up_search search = { table, tree, is_start_up, .name_verdicts = verdicts };
	struct branch *root = call_tree__root(tree);

	for (uint32_t i = 0; i < root->child_count; i++)
		search_under(&search, &root->children[i]);
}

void table__mark_start_up(struct table *table)
{
	struct function_set found = { 0 };

	start_up__find(table, vec__extend(&found, table->profile->names->functions.len));
	table->start_up = found;
}

/* What a row weighs among the start-up frames. */
struct starting_row {
	uint64_t amount;
	uint32_t counted_until; /* a place in the stack tree */
};

/* Counts the stacks from @place on that start up as it does, and returns the place after them. */
static uint32_t count_starting(const struct table *table, uint32_t place, struct starting_row *rows)
{
	struct call_path path = stack_tree__path(table->tree, place);
	struct call_depth end = table__after_start_up(table, path);
	struct stack_run run = stack_tree__run(table->tree, place, end.frame + 1);
	struct weight weight = stack_tree__weigh(table->tree, run);

	for (struct call_depth at = { 0 }; call_depth__compare(at, end) < 0;
	     at = call_path__inner(path, at)) {
		uint32_t row = table__find_row(table, stack_tree__context(table->tree, place),
					       call_path__site(path, at));

		if (row != NO_HANDLE && rows[row].counted_until <= place) {
			rows[row].counted_until = run.end;
			rows[row].amount += table__value(table, &weight);
		}
	}
	return run.end;
}

bool *table__start_up_rows(const struct table *table)
{
	AUTO_FREE struct starting_row *starting = NEW_ARRAY(struct starting_row, table->rows.len);
	bool *flags = NEW_ARRAY(bool, table->rows.len);

	if (!table->view.children || !table->start_up.len)
		return flags;
	for (uint32_t place = 0; place < table->tree->order.len;)
		place = count_starting(table, place, starting);
	for (size_t i = 0; i < table->rows.len; i++) {
		if (!starting[i].amount)
			continue;

		const struct row *row = &table->rows.items[i];
		uint64_t total = table__value(table, &row->total);

		flags[i] = percent_of(starting[i].amount, total) >= NEARLY_ALL_PERCENT &&
			   percent_of(table__value(table, &row->self), total) <
				   NEXT_TO_NONE_PERCENT;
	}
	return flags;
}
