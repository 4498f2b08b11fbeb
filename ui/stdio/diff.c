#include "ui/stdio/diff.h"

#include <inttypes.h>

#include "ui/stdio/grid.h"
#include "ui/stdio/report-json.h"

enum { MOST_MARKDOWN_ROWS = 20, MOST_NAMED_REGRESSIONS = 10 };

static bool shows(const struct diff *diff, const struct diff_style *style,
		  const struct diff_row *row)
{
	double heavier = MAX(diff__share(diff, row, BEFORE).percent,
			     diff__share(diff, row, AFTER).percent);

	return heavier >= style->percent_limit &&
	       (row->costs[BEFORE].weight.samples || !style->baseline_only);
}

static bool fails_gate(const struct diff *diff, const struct diff_style *style,
		       const struct diff_row *row)
{
	return style->fail_above >= 0 && diff__regressed(diff, row, style->fail_above);
}

static const char *event_name(const struct diff *diff, enum diff_side side)
{
	const struct table *table = diff->tables[side];

	return table->profile->events.items[table->view.event].name;
}

/* Such as "1.20 s before, 1.50 s after, +25.00%". The caller frees it. */
static char *describe_change(const struct diff *diff, const struct diff_row *row)
{
	enum unit unit = diff->tables[AFTER]->metric->unit;
	double before = cost__mean(&row->costs[BEFORE]);
	struct strbuf text = { 0 };

	unit__format(unit, before, &text);
	strbuf__puts(&text, " before, ");
	unit__format(unit, cost__mean(&row->costs[AFTER]), &text);
	strbuf__puts(&text, " after");
	if (before)
		strbuf__printf(&text, ", %+.2f%%", 100 * diff_row__change(row) / before);
	return strbuf__take(&text);
}

char *diff__describe_total(const struct diff *diff)
{
	const struct cost *costs = diff->total.costs;
	AUTO_FREE char *change = describe_change(diff, &diff->total);
	struct strbuf text = { 0 };

	strbuf__printf(&text, "Total %s%s: %s, %s noise", diff->tables[AFTER]->metric->meaning,
		       diff->per_second ? " for each second" : "", change,
		       cost__verdict(&costs[BEFORE], &costs[AFTER]) ? "beyond" : "within");
	if (costs[BEFORE].runs + costs[AFTER].runs > 2)
		strbuf__printf(&text, " (means of %u and %u runs)", costs[BEFORE].runs,
			       costs[AFTER].runs);
	return strbuf__take(&text);
}

static void print_total(const struct diff *diff)
{
	AUTO_FREE char *total = diff__describe_total(diff);

	puts(total);
}

static void print_title(const struct diff *diff)
{
	const struct weight *wholes = diff->wholes;
	const struct view *view = &diff->tables[AFTER]->view;
	bool of_shares = diff->method == DIFF_DELTA || diff->method == DIFF_DELTA_ABS;

	printf("# Event '%s'", event_name(diff, AFTER));
	if (strcmp(event_name(diff, AFTER), event_name(diff, BEFORE)))
		printf(", against '%s'%s", event_name(diff, BEFORE),
		       view->without_kernel ? ", in user space alone" :
		       view->without_user   ? ", in the kernel alone" :
					      "");
	printf("\n# Samples: %" PRIu64 " before, %" PRIu64 " after", wholes[BEFORE].samples,
	       wholes[AFTER].samples);
	if (wholes[BEFORE].period &&
	    diff->total.costs[BEFORE].runs == diff->total.costs[AFTER].runs)
		printf("; event count %+.2f%%",
		       percent_of(wholes[AFTER].period, wholes[BEFORE].period) - 100);
	fputs("\n# ", stdout);
	print_total(diff);
	printf("# Noise: * the change in the row's %s is beyond noise, ~ it is within\n#\n",
	       of_shares ? "share" : "own cost");
}

/* With a separator perf's columns come first, so that scripts find them in their places. */
static struct columns text_columns(const struct diff *diff, const struct diff_style *style)
{
	int own = diff->method == DIFF_COST ? DIFF_COSTS : 0;
	int periods = style->show_period ? DIFF_PERIODS : 0;
	struct columns columns = { 0 };

	if (style->separator)
		diff__add_figures(diff, DIFF_SHARES | periods, &columns);
	else
		diff__add_figures(diff, (own ?: DIFF_SHARES) | periods | DIFF_NOISE, &columns);
	diff__add_keys(diff, &columns);
	if (style->separator)
		diff__add_figures(diff, own | DIFF_NOISE, &columns);
	return columns;
}

void diff__print(const struct diff *diff, const struct diff_style *style)
{
	static const enum colour colours[] = { COLOUR_GREEN, COLOUR_NONE, COLOUR_RED };
	AUTO_VEC struct columns columns = text_columns(diff, style);
	SCOPED(grid) struct grid grid = { .separator = style->separator };

	vec__for_each(column, &columns)
		grid__add(&grid, *column);
	vec__for_each(row, &diff->rows)
		if (shows(diff, style, row))
			grid__fit(&grid, &(struct diff_line){ diff, row });
	if (!style->quiet) {
		print_title(diff);
		grid__print_headings(&grid);
	}
	vec__for_each(row, &diff->rows)
		if (shows(diff, style, row))
			grid__print_row(&grid, &(struct diff_line){ diff, row },
					colours[diff__verdict(diff, row) + 1]);
	putchar('\n');
}

/* In a code span a name is only text. The span's fence must outnumber the name's own backticks. */
static void print_code(const char *name)
{
	SCOPED(strbuf) struct strbuf fence = { 0 };

	do
		strbuf__putc(&fence, '`');
	while (strstr(name, strbuf__text(&fence)));
	printf("%s ", strbuf__text(&fence));
	for (; *name; name++)
		printf(*name == '|' ? "\\%c" : "%c", *name);
	printf(" %s", strbuf__text(&fence));
}

static void print_markdown_headings(const struct columns *columns)
{
	fputs("\n|", stdout);
	vec__for_each(column, columns)
		printf(" %s |", column->is_text ? column->name : column->heading);
	fputs("\n|", stdout);
	vec__for_each(column, columns)
		fputs(column->is_text ? "---|" : "--:|", stdout);
	putchar('\n');
}

static void print_markdown_row(const struct columns *columns, const struct diff_line *line,
			       bool bold)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	putchar('|');
	vec__for_each(column, columns) {
		struct cell cell = column->read(column, line, &text);

		strbuf__clear(&text);
		cell__format(&cell, false, &text);
		putchar(' ');
		if (column->is_text)
			print_code(cell.kind == CELL_TEXT ? cell.text : strbuf__text(&text));
		else
			printf(bold ? "**%s**" : "%s", strbuf__text(&text));
		fputs(" |", stdout);
	}
	putchar('\n');
}

void diff__print_markdown(const struct diff *diff, const struct diff_style *style)
{
	AUTO_VEC struct columns columns = { 0 };
	size_t changed = 0, failed = fails_gate(diff, style, &diff->total);

	diff__add_keys(diff, &columns);
	diff__add_figures(diff, diff->method == DIFF_COST ? DIFF_COSTS : DIFF_SHARES, &columns);
	fputs("### ", stdout);
	print_code(event_name(diff, AFTER));
	fputs("\n\n", stdout);
	print_total(diff);
	vec__for_each(row, &diff->rows) {
		failed += fails_gate(diff, style, row);
		if (!shows(diff, style, row) || !diff__verdict(diff, row))
			continue;
		if (!changed)
			print_markdown_headings(&columns);
		if (changed++ < MOST_MARKDOWN_ROWS)
			print_markdown_row(&columns, &(struct diff_line){ diff, row },
					   fails_gate(diff, style, row));
	}
	if (changed > MOST_MARKDOWN_ROWS)
		printf("\n%zu more rows changed by less.\n", changed - MOST_MARKDOWN_ROWS);
	if (!changed)
		puts("\nNo row changed beyond noise.");
	if (style->fail_above >= 0)
		printf("\n**%s:** %s grew by %g%% or more.\n", failed ? "Failed" : "Passed",
		       failed ? "something" : "nothing", style->fail_above);
	putchar('\n');
}

static struct cell read_failure(const struct column *column, const void *row,
				UNUSED struct strbuf *scratch)
{
	const struct diff_line *line = row;

	return cell__flag(fails_gate(line->diff, column->data, line->row));
}

static void add_all_figures(const struct diff *diff, const struct diff_style *style,
			    struct columns *columns)
{
	diff__add_figures(diff, ~0, columns);
	if (style->fail_above >= 0)
		vec__push(columns,
			  (struct column){ "failed", .read = read_failure, .data = style });
}

void diff__write_json(const struct diff *diff, const struct diff_style *style, struct json *json)
{
	AUTO_VEC struct columns figures = { 0 };
	AUTO_VEC struct columns columns = { 0 };

	add_all_figures(diff, style, &figures);
	diff__add_keys(diff, &columns);
	add_all_figures(diff, style, &columns);
	json__begin_object(json, NULL);
	table__describe_json(diff->tables[AFTER], json);
	json__bool(json, "per_second", diff->per_second);
	json__integer(json, "before_runs", diff->total.costs[BEFORE].runs);
	json__integer(json, "after_runs", diff->total.costs[AFTER].runs);
	columns__write_json(&figures, &(struct diff_line){ diff, &diff->total }, "total", json);
	json__begin_array(json, "rows");
	vec__for_each(row, &diff->rows)
		if (shows(diff, style, row))
			columns__write_json(&columns, &(struct diff_line){ diff, row }, NULL, json);
	json__end_array(json);
	json__end_object(json);
}

static void say_regression(const struct diff *diff, const struct diff_row *row)
{
	AUTO_FREE char *change = describe_change(diff, row);
	SCOPED(strbuf) struct strbuf name = { 0 };

	for (size_t i = 0; row->cells && i < diff->tables[AFTER]->view.order.count; i++)
		strbuf__printf(&name, "%s%s", i ? " " : "", row->cells[i].shown);
	console__say("%s grew in %s: %s", event_name(diff, AFTER),
		     row->cells ? strbuf__text(&name) : "total", change);
}

bool diff__report_regressions(const struct diff *diff, const struct diff_style *style)
{
	size_t failed = fails_gate(diff, style, &diff->total);

	if (failed)
		say_regression(diff, &diff->total);
	vec__for_each(row, &diff->rows)
		if (fails_gate(diff, style, row) && failed++ < MOST_NAMED_REGRESSIONS)
			say_regression(diff, row);
	return failed;
}
