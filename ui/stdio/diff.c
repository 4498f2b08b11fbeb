#include "ui/stdio/diff.h"

#include <inttypes.h>

#include "ui/stdio/console.h"
#include "util/base/text.h"

enum { LONGEST_RULE = 60 };

struct diff_column {
	const char *heading;
	void (*format)(const struct diff *diff, const struct diff_row *row, struct strbuf *out);
	size_t key; /* if there is no @format */
	size_t width;
};

struct page {
	const struct diff *diff;
	const struct diff_style *style;
	VEC(struct diff_column) columns;
	struct strbuf line, cell;
};

static void format_baseline(const struct diff *diff, const struct diff_row *row, struct strbuf *out)
{
	if (row->before.samples)
		strbuf__printf(out, "%.2f%%", table__percent(diff->before, &row->before));
}

static void format_change(const struct diff *diff, const struct diff_row *row, struct strbuf *out)
{
	if (diff->method != DIFF_RATIO)
		strbuf__printf(out, "%+.2f%%", diff__delta(diff, row));
	else if (row->before.period)
		strbuf__printf(out, "%.6f", (double)row->after.period / (double)row->before.period);
}

static void format_noise(const struct diff *diff, const struct diff_row *row, struct strbuf *out)
{
	strbuf__putc(out, diff__verdict(diff, row) ? '*' : '~');
}

static void format_old_period(UNUSED const struct diff *diff, const struct diff_row *row,
			      struct strbuf *out)
{
	strbuf__printf(out, "%" PRIu64, row->before.period);
}

static void format_new_period(UNUSED const struct diff *diff, const struct diff_row *row,
			      struct strbuf *out)
{
	strbuf__printf(out, "%" PRIu64, row->after.period);
}

static bool shows(const struct page *page, const struct diff_row *row)
{
	double heavier = MAX(table__percent(page->diff->before, &row->before),
			     table__percent(page->diff->after, &row->after));

	return heavier >= page->style->percent_limit &&
	       (row->before.samples || !page->style->baseline_only);
}

static const char *cell_of(struct page *page, const struct diff_column *column,
			   const struct diff_row *row)
{
	strbuf__clear(&page->cell);
	if (column->format) {
		column->format(page->diff, row, &page->cell);
	} else {
		strbuf__puts(&page->cell, row->cells[column->key]);
		text__hide_separator(&page->cell, page->style->separator);
	}
	return strbuf__text(&page->cell);
}

static void add_column(struct page *page, struct diff_column column)
{
	column.width = strlen(column.heading);
	vec__for_each(row, &page->diff->rows) {
		size_t width = shows(page, row) ? text__width(cell_of(page, &column, row)) : 0;

		column.width = MAX(column.width, width);
	}
	vec__push(&page->columns, column);
}

/* With a separator the noise comes last, so that scripts find perf's columns in their places. */
static void add_columns(struct page *page)
{
	static const char *const headings[] = {
		[DIFF_DELTA_ABS] = "Delta Abs", [DIFF_DELTA] = "Delta", [DIFF_RATIO] = "Ratio"
	};
	const struct sort_order *order = &page->diff->after->view.order;
	struct diff_column noise = { "Noise", .format = format_noise };

	add_column(page, (struct diff_column){ "Baseline", .format = format_baseline });
	if (page->style->show_period)
		add_column(page,
			   (struct diff_column){ "Base period", .format = format_old_period });
	add_column(page,
		   (struct diff_column){ headings[page->diff->method], .format = format_change });
	if (page->style->show_period)
		add_column(page, (struct diff_column){ "Period", .format = format_new_period });
	if (!page->style->separator)
		add_column(page, noise);
	for (size_t key = 0; key < order->count; key++)
		add_column(page, (struct diff_column){ order->keys[key]->heading, .key = key });
	if (page->style->separator)
		add_column(page, noise);
}

static void add_cell(struct page *page, const struct diff_column *column, const char *margin,
		     const char *text)
{
	const char *separator = page->style->separator;

	strbuf__puts(&page->line, column == page->columns.items ? margin : separator ?: "  ");
	if (separator || (!column->format && column == vec__last(&page->columns)))
		strbuf__puts(&page->line, text);
	else if (column->format)
		strbuf__printf(&page->line, "%*s", (int)column->width, text);
	else
		text__pad(&page->line, text, column->width);
}

static void end_line(struct page *page, enum colour colour)
{
	printf("%s%s%s\n", colour ? console__colour(colour) : "", strbuf__text(&page->line),
	       colour ? console__colour(COLOUR_NONE) : "");
	strbuf__clear(&page->line);
}

static void print_headings(struct page *page)
{
	const struct table *before = page->diff->before, *after = page->diff->after;
	const char *old_name = before->profile->events.items[before->view.event].name;
	const char *name = after->profile->events.items[after->view.event].name;

	printf("# Event '%s'", name);
	if (strcmp(name, old_name))
		printf(", against '%s'", old_name);
	printf("\n# Samples: %" PRIu64 " before, %" PRIu64 " after", before->whole.samples,
	       after->whole.samples);
	if (before->whole.period)
		printf("; event count %+.2f%%",
		       percent_of(after->whole.period, before->whole.period) - 100);
	puts("\n# Noise: * the change is beyond sampling noise, ~ it is within\n#");
	vec__for_each(column, &page->columns)
		add_cell(page, column, "# ", column->heading);
	end_line(page, COLOUR_NONE);
	if (page->style->separator)
		return;
	vec__for_each(column, &page->columns) {
		bool last = column == vec__last(&page->columns);

		strbuf__clear(&page->cell);
		strbuf__repeat(&page->cell, '.',
			       last ? MIN(column->width, LONGEST_RULE) : column->width);
		add_cell(page, column, "# ", strbuf__text(&page->cell));
	}
	end_line(page, COLOUR_NONE);
	puts("#");
}

void diff__print(const struct diff *diff, const struct diff_style *style)
{
	struct page page = { .diff = diff, .style = style };

	add_columns(&page);
	if (!style->quiet)
		print_headings(&page);
	vec__for_each(row, &diff->rows) {
		static const enum colour colours[] = { COLOUR_GREEN, COLOUR_NONE, COLOUR_RED };

		if (!shows(&page, row))
			continue;
		vec__for_each(column, &page.columns)
			add_cell(&page, column, style->separator ? "" : "  ",
				 cell_of(&page, column, row));
		end_line(&page, colours[diff__verdict(diff, row) + 1]);
	}
	putchar('\n');
	vec__free(&page.columns);
	strbuf__deinit(&page.line);
	strbuf__deinit(&page.cell);
}
