#include "ui/stdio/report.h"

#include <inttypes.h>

#include "ui/stdio/report-rows.h"
#include "util/base/text.h"

enum { LEVEL_INDENT = 3 };

struct page {
	const struct table *table;
	const struct report_style *style;
	struct grid grid; /* the figures, then the keys */
	struct strbuf nested_heading;
};

static void page__deinit(struct page *page)
{
	grid__deinit(&page->grid);
	strbuf__deinit(&page->nested_heading);
}

int report_style__extras(const struct report_style *style, const struct metric *metric,
			 bool for_people)
{
	bool amounts = style->show_amounts || (metric->unit != UNIT_COUNT && !style->separator &&
					       (for_people || !metric->in_perf));

	return (style->show_samples ? FIGURES_SAMPLES : 0) |
	       (style->show_period ? FIGURES_PERIOD : 0) | (amounts ? FIGURES_AMOUNTS : 0);
}

static bool shows(const struct page *page, const struct weight *weight)
{
	return table__percent(page->table, weight) >= page->style->percent_limit;
}

/* The one value that the filter allows in @key's column, which is then not worth showing. */
static const char *sole_value(const struct page *page, const struct sort_key *key)
{
	const struct filter *filter = page->table->view.filter;
	const struct words *allowed = NULL;

	if (key->kind == KEY_COMMAND)
		allowed = &filter->comms;
	else if (key->kind == KEY_DSO)
		allowed = &filter->dsos;
	if (!allowed || allowed->len != 1 || page->table->view.order.count == 1 ||
	    page->style->hierarchy || page->style->columns.len)
		return NULL;
	return allowed->items[0];
}

/* Keeps the columns that the user chose, in that order, and then the other keys. */
static void arrange_columns(struct page *page)
{
	struct grid *grid = &page->grid;
	size_t placed = 0;

	vec__for_each(name, &page->style->columns) {
		for (size_t i = placed; i < grid->columns.len; i++) {
			struct grid_column *columns = grid->columns.items, found = columns[i];

			if (strcmp(found.column.name, *name))
				continue;
			memmove(&columns[placed + 1], &columns[placed],
				(i - placed) * sizeof(found));
			columns[placed++] = found;
			break;
		}
	}
	for (size_t i = placed; i < grid->columns.len; i++)
		if (grid->columns.items[i].column.is_text)
			grid->columns.items[placed++] = grid->columns.items[i];
	grid->columns.len = placed;
}

static void add_keys(struct page *page)
{
	const struct table *table = page->table;

	for (size_t i = 0; i < table->view.order.count; i++)
		if (!sole_value(page, table->view.order.keys[i]))
			grid__add(&page->grid, sort_key__column(table->view.order.keys[i]));
	if (page->style->columns.len)
		arrange_columns(page);
	report_rows__fit(table, page->style, &page->grid);
}

/* A hierarchy has one column for all the keys. */
static void add_nested_keys(struct page *page)
{
	const struct sort_order *order = &page->table->view.order;

	for (size_t i = 0; i < order->count; i++) {
		const char *name = order->keys[i]->heading;

		strbuf__printf(&page->nested_heading, "%s%s", i ? " / " : "",
			       name + strspn(name, " "));
	}
	grid__add(&page->grid, (struct column){ .heading = strbuf__text(&page->nested_heading),
						.is_text = true });
	page->grid.indent = order->count ? LEVEL_INDENT * (order->count - 1) : 0;
}

static void set_widths(struct page *page)
{
	for (size_t i = 0; i < MIN(page->style->widths.len, page->grid.columns.len); i++) {
		struct grid_column *column = &page->grid.columns.items[i];

		column->width = MAX(column->width, page->style->widths.items[i]);
	}
}

static void print_hierarchy(struct page *page)
{
	const struct sort_order *order = &page->table->view.order;
	AUTO_VEC struct hierarchy entries = table__hierarchy(page->table);
	struct grid *grid = &page->grid;
	struct grid_column *nested = vec__last(&grid->columns);

	vec__for_each(entry, &entries) {
		struct table_line line = table__line_of_entry(page->table, entry);

		if (!shows(page, &entry->weight))
			continue;
		strbuf__repeat(&grid->line, ' ', (size_t)LEVEL_INDENT * entry->level);
		nested->column = sort_key__column(order->keys[entry->level]);
		grid__print_row(grid, &line, COLOUR_NONE);
		if (entry->level + 1 == order->count)
			call_graph__print(page->table, entry->row, &page->style->graph);
	}
}

static void print_title(struct page *page)
{
	const struct table *table = page->table;
	const struct weight *weight = table->view.relative ? &table->passed : &table->whole;
	SCOPED(strbuf) struct strbuf text = { 0 };
	uint64_t samples = weight->samples;
	const char *multiple = " KMG";

	for (size_t i = 0; i < table->view.order.count; i++) {
		const struct sort_key *key = table->view.order.keys[i];

		if (sole_value(page, key))
			printf("# %s: %s\n", key->name,
			       text__printable(&text, sole_value(page, key)));
	}
	for (; samples > 1000 && multiple[1]; multiple++)
		samples /= 1000;
	printf("# Samples: %" PRIu64 "%c of event '%s'\n# Event count (approx.): %" PRIu64 "\n",
	       samples, *multiple, table->profile->events.items[table->view.event].name,
	       weight->period);
	if (table->metric->unit != UNIT_COUNT) {
		strbuf__clear(&text);
		unit__format(table->metric->unit, (double)table__value(table, weight), &text);
		printf("# Total: %s of %s\n", strbuf__text(&text), table->metric->meaning);
	}
	puts("#");
}

void report__print_preamble(const struct profile *profile, const struct report_style *style)
{
	if (!style->quiet)
		printf("#\n# Total Lost Samples: %" PRIu64 "\n#\n", profile->lost_samples);
}

void report__print(const struct table *table, const struct report_style *style)
{
	SCOPED(page)
	struct page page = { table, style,
			     .grid = { .separator = style->separator, .like_report = true } };
	AUTO_VEC struct columns figures = { 0 };

	table__add_figures(table,
			   report_style__extras(style, table->metric, console__is_terminal()),
			   &figures);
	vec__for_each(figure, &figures)
		grid__add(&page.grid, *figure);
	if (style->hierarchy)
		add_nested_keys(&page);
	else
		add_keys(&page);
	set_widths(&page);
	if (!style->quiet) {
		print_title(&page);
		grid__print_headings(&page.grid);
	}
	if (style->hierarchy)
		print_hierarchy(&page);
	else
		report_rows__print(table, style, &page.grid);
	fputs("\n\n", stdout);
}
