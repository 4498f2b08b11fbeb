#include "ui/stdio/report.h"

#include <inttypes.h>

#include "ui/stdio/console.h"
#include "util/base/text.h"
#include "util/profile/hierarchy.h"

enum {
	LEVEL_INDENT = 3,
	LONGEST_RULE = 60, /* under the last heading, whose cells may be pages long */
	PERCENT_WIDTH = 8,
	COUNT_WIDTH = 12,
};

enum figure { FIGURE_TOTAL, FIGURE_LATENCY, FIGURE_SELF, FIGURE_SAMPLES, FIGURE_PERIOD };

struct column {
	const char *heading;
	size_t width;
	bool is_figure;
	unsigned int content; /* an enum figure, or the number of a sort key */
	/* Most rows have the share of the row above, and printf() is slow. */
	double percent;
	char percent_text[32];
};

struct page {
	const struct table *table;
	const struct report_style *style;
	VEC(struct column) columns; /* the figures, then the keys */
	struct strbuf line, cell;
};

static void page__deinit(struct page *page)
{
	vec__free(&page->columns);
	strbuf__deinit(&page->line);
	strbuf__deinit(&page->cell);
}

static bool shows(const struct page *page, const struct weight *weight)
{
	return table__percent(page->table, weight) >= page->style->percent_limit;
}

static const char *key_cell(struct page *page, const struct row *row, size_t key)
{
	strbuf__clear(&page->cell);
	table__format_cell(page->table, row, key, &page->cell);
	text__hide_separator(&page->cell, page->style->separator);
	return strbuf__text(&page->cell);
}

/* The one value that the filter allows in @key's column, which is then not worth showing. */
static const char *sole_value(const struct page *page, const struct sort_key *key)
{
	const struct filter *filter = page->table->view.filter;
	const struct words *allowed = NULL;

	if (!strcmp(key->name, "comm"))
		allowed = &filter->comms;
	else if (!strcmp(key->name, "dso"))
		allowed = &filter->dsos;
	if (!allowed || allowed->len != 1 || page->table->view.order.count == 1 ||
	    page->style->hierarchy)
		return NULL;
	return allowed->items[0];
}

static void add_figure(struct page *page, const char *heading, size_t width, enum figure figure)
{
	vec__push(&page->columns, (struct column){ heading, width, true, .content = figure });
}

static void add_figures(struct page *page)
{
	const struct view *view = &page->table->view;

	if (view->children)
		add_figure(page, "Children", PERCENT_WIDTH, FIGURE_TOTAL);
	if (view->by_latency)
		add_figure(page, "Latency", PERCENT_WIDTH, FIGURE_LATENCY);
	add_figure(page, view->children && !view->by_latency ? "Self" : "Overhead", PERCENT_WIDTH,
		   FIGURE_SELF);
	if (page->style->show_samples)
		add_figure(page, "Samples", COUNT_WIDTH, FIGURE_SAMPLES);
	if (page->style->show_period)
		add_figure(page, "Period", COUNT_WIDTH, FIGURE_PERIOD);
}

static void add_keys(struct page *page)
{
	const struct table *table = page->table;

	for (unsigned int key = 0; key < table->view.order.count; key++) {
		const char *heading = table->view.order.keys[key]->heading;
		size_t width = strlen(heading);
		bool last = key + 1 == table->view.order.count;

		if (sole_value(page, table->view.order.keys[key]))
			continue;
		vec__for_each(handle, &table->ranking) {
			const struct row *row = &table->rows.items[*handle];

			if (!shows(page, table__rank_weight(table, row)) ||
			    (last && width >= LONGEST_RULE))
				break;

			size_t needed = text__width(key_cell(page, row, key));

			width = MAX(width, needed);
		}
		vec__push(&page->columns,
			  (struct column){ heading, last ? MIN(width, LONGEST_RULE) : width,
					   .content = key });
	}
}

static void start_cell(struct page *page, const struct column *column, const char *margin)
{
	strbuf__puts(&page->line, column == page->columns.items ? margin :
				  page->style->separator	?:
								  "  ");
}

static void add_text(struct page *page, const struct column *column, const char *text)
{
	if (column == vec__last(&page->columns))
		strbuf__puts(&page->line, text);
	else
		text__pad(&page->line, text, column->width);
}

static void end_line(struct page *page)
{
	puts(strbuf__text(&page->line));
	strbuf__clear(&page->line);
}

static void print_headings(struct page *page)
{
	const struct sort_order *order = &page->table->view.order;
	size_t indent = page->style->hierarchy && order->count ? LEVEL_INDENT * (order->count - 1) :
								 0;

	vec__for_each(column, &page->columns) {
		start_cell(page, column, "# ");
		if (column->is_figure)
			strbuf__printf(&page->line, "%*s",
				       (int)(column->width +
					     (column == page->columns.items) * indent),
				       column->heading);
		else
			add_text(page, column, column->heading);
	}
	end_line(page);
	if (page->style->separator)
		return;
	vec__for_each(column, &page->columns) {
		start_cell(page, column, "# ");
		strbuf__repeat(&page->line, '.',
			       column->width + (column == page->columns.items) * indent);
	}
	end_line(page);
	puts("#");
}

static void add_percent(struct page *page, struct column *column, double percent)
{
	if (percent != column->percent || !*column->percent_text)
		snprintf(column->percent_text, sizeof(column->percent_text),
			 page->style->separator ? "%s %.2f%%%s" : "%s%7.2f%%%s",
			 console__colour(console__heat(percent)), percent,
			 console__colour(COLOUR_NONE));
	column->percent = percent;
	strbuf__puts(&page->line, column->percent_text);
}

static void add_count(struct page *page, uint64_t count)
{
	strbuf__printf(&page->line, page->style->separator ? " %" PRIu64 : "%12" PRIu64, count);
}

static void add_value(struct page *page, struct column *column, const struct weight *self,
		      const struct weight *total)
{
	const struct table *table = page->table;

	switch ((enum figure)column->content) {
	case FIGURE_TOTAL:
		add_percent(page, column, table__percent(table, total));
		break;
	case FIGURE_LATENCY:
		add_percent(page, column, percent_of(self->latency, table->whole.latency));
		break;
	case FIGURE_SELF:
		add_percent(page, column, percent_of(self->period, table->whole.period));
		break;
	case FIGURE_SAMPLES:
		add_count(page, self->samples);
		break;
	case FIGURE_PERIOD:
		add_count(page, self->period);
		break;
	}
}

static void add_values(struct page *page, const struct weight *self, const struct weight *total)
{
	vec__for_each(column, &page->columns) {
		if (!column->is_figure)
			break;
		start_cell(page, column, page->style->separator ? "" : "  ");
		add_value(page, column, self, total);
	}
}

static void print_stacks(const struct page *page, const struct row *row)
{
	const struct table *table = page->table;

	if (table->profile->events.items[table->view.event].has_stacks)
		call_graph__print(table, row, &page->style->graph);
}

static void print_rows(struct page *page)
{
	const struct table *table = page->table;

	vec__for_each(handle, &table->ranking) {
		const struct row *row = &table->rows.items[*handle];

		if (!shows(page, table__rank_weight(table, row)))
			break;
		add_values(page, &row->self, &row->total);
		vec__for_each(column, &page->columns) {
			if (column->is_figure)
				continue;
			start_cell(page, column, "");
			add_text(page, column, key_cell(page, row, column->content));
		}
		end_line(page);
		print_stacks(page, row);
	}
}

static void print_hierarchy(struct page *page)
{
	AUTO_VEC struct hierarchy entries = table__hierarchy(page->table);
	size_t levels = page->table->view.order.count;

	vec__for_each(entry, &entries) {
		if (!shows(page, &entry->weight))
			continue;
		strbuf__repeat(&page->line, ' ', (size_t)LEVEL_INDENT * entry->level);
		add_values(page, &entry->weight, &entry->weight);
		strbuf__puts(&page->line, page->style->separator ?: "  ");
		strbuf__repeat(&page->line, ' ', LEVEL_INDENT * (levels - 1));
		strbuf__puts(&page->line, key_cell(page, entry->row, entry->level));
		end_line(page);
		if (entry->level + 1 == levels)
			print_stacks(page, entry->row);
	}
}

/* One column for all the keys. @heading owns its text. */
static void add_nested_keys(struct page *page, struct strbuf *heading)
{
	const struct sort_order *order = &page->table->view.order;

	for (size_t i = 0; i < order->count; i++) {
		const char *name = order->keys[i]->heading;

		strbuf__printf(heading, "%s%s", i ? " / " : "", name + strspn(name, " "));
	}
	vec__push(&page->columns, (struct column){ strbuf__text(heading), .width = heading->len });
}

static void print_title(struct page *page)
{
	const struct table *table = page->table;
	const struct weight *weight = table->view.relative ? &table->passed : &table->whole;
	uint64_t samples = weight->samples;
	const char *unit = " KMG";

	for (size_t i = 0; i < table->view.order.count; i++) {
		const struct sort_key *key = table->view.order.keys[i];

		if (sole_value(page, key))
			printf("# %s: %s\n", key->name,
			       text__printable(&page->cell, sole_value(page, key)));
	}
	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	printf("# Samples: %" PRIu64 "%c of event '%s'\n# Event count (approx.): %" PRIu64 "\n#\n",
	       samples, *unit, table->profile->events.items[table->view.event].name,
	       weight->period);
}

void report__print_preamble(const struct profile *profile, const struct report_style *style)
{
	if (!style->quiet)
		printf("#\n# Total Lost Samples: %" PRIu64 "\n#\n", profile->lost_samples);
}

void report__print(const struct table *table, const struct report_style *style)
{
	SCOPED(page) struct page page = { .table = table, .style = style };
	SCOPED(strbuf) struct strbuf heading = { 0 };

	add_figures(&page);
	if (style->hierarchy)
		add_nested_keys(&page, &heading);
	else
		add_keys(&page);
	if (!style->quiet) {
		print_title(&page);
		print_headings(&page);
	}
	if (style->hierarchy)
		print_hierarchy(&page);
	else
		print_rows(&page);
	fputs("\n\n", stdout);
}
