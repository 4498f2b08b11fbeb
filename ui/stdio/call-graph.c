#include "ui/stdio/call-graph.h"

#include <inttypes.h>

#include "ui/stdio/console.h"

#define MARGIN "            "
#define OPEN_LEVEL "|          "
#define CLOSED_LEVEL "           "

/* Where some stacks end, and what they weigh. */
struct stack_end {
	const struct branch *branch;
	struct weight weight;
};

struct printer {
	const struct table *table;
	const struct graph_style *style;
	struct call_tree *tree;
	struct strbuf *out;
	struct strbuf indent;
	VEC(struct stack_end) ends;
	unsigned int stacks_left;
};

static double share(const struct printer *printer, const struct weight *weight,
		    const struct weight *parent)
{
	const struct table *table = printer->table;

	if (printer->style->layout != LAYOUT_FRACTAL)
		return table__percent(table, weight);
	return percent_of(table__value(table, weight), table__value(table, parent));
}

/* Children are sorted, so those that reach the threshold come first. */
static uint32_t shown_children(struct printer *printer, struct branch *branch)
{
	uint32_t count = call_tree__children(printer->tree, branch);

	while (count && share(printer, &branch->children[count - 1].weight, &branch->weight) <
				printer->style->threshold)
		count--;
	return count;
}

static void print_name(const struct printer *printer, const struct branch *branch)
{
	const struct function *function = profile__function(printer->table->profile,
							    branch->function);
	const struct site *site = profile__site(printer->table->profile, branch->site);

	strbuf__puts(printer->out, function->name);
	if (printer->table->view.branches_by_line && site->file)
		strbuf__printf(printer->out, " %s:%u",
			       profile__shown_path(printer->table->profile, site->file),
			       site->line);
	strbuf__puts(printer->out, function__suffix(function));
}

static void print_value(const struct printer *printer, const struct weight *weight, double percent)
{
	if (printer->style->value == VALUE_PERCENT)
		strbuf__printf(printer->out, "%s%.2f%%%s", console__colour(console__heat(percent)),
			       percent, console__colour(COLOUR_NONE));
	else if (printer->style->value == VALUE_COUNT)
		strbuf__printf(printer->out, "%" PRIu64, weight->samples);
	else
		strbuf__printf(printer->out, "%" PRIu64, table__value(printer->table, weight));
}

static void print_indent(const struct printer *printer)
{
	strbuf__add(printer->out, printer->indent.items, printer->indent.len);
}

/* Prints @branch and those that all its stacks go on to. Returns the last of them. */
static struct branch *print_run(struct printer *printer, struct branch *branch)
{
	for (;;) {
		print_name(printer, branch);
		strbuf__putc(printer->out, '\n');
		if (call_tree__children(printer->tree, branch) != 1 ||
		    branch->children->weight.samples != branch->weight.samples)
			return branch;
		branch = branch->children;
		print_indent(printer);
	}
}

static void print_fork(struct printer *printer, struct branch *fork)
{
	uint32_t count = shown_children(printer, fork);
	size_t indent = printer->indent.len;

	for (uint32_t i = 0; i < count && printer->stacks_left; i++) {
		struct branch *child = &fork->children[i];
		bool last = i + 1 == count;

		print_indent(printer);
		strbuf__puts(printer->out, OPEN_LEVEL "\n");
		print_indent(printer);
		strbuf__puts(printer->out, last ? " --" : "|--");
		print_value(printer, &child->weight, share(printer, &child->weight, &fork->weight));
		strbuf__puts(printer->out, "--");
		strbuf__puts(&printer->indent, last ? CLOSED_LEVEL : OPEN_LEVEL);
		print_fork(printer, print_run(printer, child));
		printer->indent.len = indent;
	}
	if (!count)
		printer->stacks_left--;
}

static void print_tree(struct printer *printer)
{
	struct branch *fork = call_tree__root(printer->tree);

	if (!shown_children(printer, fork))
		return;
	strbuf__puts(&printer->indent, MARGIN);
	if (fork->child_count == 1) {
		strbuf__puts(printer->out, MARGIN "|\n" MARGIN "---");
		strbuf__puts(&printer->indent, "   ");
		fork = print_run(printer, fork->children);
	}
	print_fork(printer, fork);
	strbuf__putc(printer->out, '\n');
}

static void find_ends(struct printer *printer, struct branch *branch)
{
	uint32_t shown = shown_children(printer, branch);
	struct weight rest = branch->weight;

	for (uint32_t i = 0; i < branch->child_count; i++) {
		weight__subtract(&rest, &branch->children[i].weight);
		if (i < shown)
			find_ends(printer, &branch->children[i]);
	}
	if (rest.samples && table__percent(printer->table, &rest) >= printer->style->threshold)
		vec__push(&printer->ends, (struct stack_end){ branch, rest });
}

static int heaviest_first(const void *a, const void *b, void *table)
{
	const struct stack_end *left = a, *right = b;

	return COMPARE(table__value(table, &right->weight), table__value(table, &left->weight)) ?:
		       COMPARE(left->branch->function, right->branch->function);
}

static void print_path(const struct printer *printer, const struct branch *branch,
		       const char *separator)
{
	if (branch->parent->parent) {
		print_path(printer, branch->parent, separator);
		strbuf__puts(printer->out, separator);
	}
	print_name(printer, branch);
}

static void print_stacks(struct printer *printer)
{
	bool folded = printer->style->layout == LAYOUT_FOLDED;
	const char *next_line = "\n" MARGIN "    ";

	find_ends(printer, call_tree__root(printer->tree));
	vec__sort_with(&printer->ends, heaviest_first, (void *)printer->table);
	printer->ends.len = MIN(printer->ends.len, printer->stacks_left);
	vec__for_each(end, &printer->ends) {
		strbuf__puts(printer->out, folded ? "" : CLOSED_LEVEL);
		print_value(printer, &end->weight, table__percent(printer->table, &end->weight));
		strbuf__puts(printer->out, folded ? " " : next_line);
		print_path(printer, end->branch, folded ? ";" : next_line);
		strbuf__puts(printer->out, folded ? "\n" : "\n\n");
	}
}

bool call_graph__is_shown(const struct table *table, const struct row *row,
			  const struct graph_style *style)
{
	return style->layout != LAYOUT_NONE && table__event(table)->has_stacks &&
	       (style->layout == LAYOUT_FRACTAL ||
		table__percent(table, table__rank_weight(table, row)) >= style->threshold);
}

void call_graph__format(const struct table *table, const struct row *row,
			const struct graph_style *style, struct strbuf *out)
{
	if (!call_graph__is_shown(table, row, style))
		return;

	enum call_order usual = table->view.children ? ORDER_CALLER : ORDER_CALLEE;
	AUTO(call_tree)
	struct call_tree *tree = call_tree__of_row(table, row,
						   style->order_chosen ? style->order : usual);
	struct printer printer = { table, style, tree, out,
				   .stacks_left = style->most_stacks ?: UINT32_MAX };

	if (style->layout == LAYOUT_FLAT || style->layout == LAYOUT_FOLDED)
		print_stacks(&printer);
	else
		print_tree(&printer);
	strbuf__deinit(&printer.indent);
	vec__free(&printer.ends);
}

void call_graph__print(const struct table *table, const struct row *row,
		       const struct graph_style *style)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	call_graph__format(table, row, style, &text);
	fputs(strbuf__text(&text), stdout);
}
