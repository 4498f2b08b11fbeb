#include "ui/stdio/report-group.h"

#include <inttypes.h>

#include "ui/stdio/grid.h"
#include "util/base/intern.h"

/* A line of the grid is an array with a table_line for each table, and one more for the keys. */
struct member_column {
	struct column column;
	size_t index; /* in that array */
};

struct group_page {
	const struct table_group *group;
	struct intern_table keys; /* the text of each line's */
	VEC(struct table_line) lines; /* those arrays, one after another */
	struct grid grid;
	struct arena arena;
};

void table_group__deinit(struct table_group *group)
{
	vec__for_each(table, group)
		table__free(*table);
	vec__free(group);
}

static void group_page__deinit(struct group_page *page)
{
	intern_table__deinit(&page->keys);
	vec__free(&page->lines);
	grid__deinit(&page->grid);
	arena__deinit(&page->arena);
}

static struct cell read_member(const struct column *column, const void *row, struct strbuf *scratch)
{
	const struct member_column *member = column->data;

	return member->column.read(&member->column, (const struct table_line *)row + member->index,
				   scratch);
}

static void add_column(struct group_page *page, struct column column, size_t index,
		       const char *heading)
{
	struct member_column member = { column, index };

	column.heading = heading;
	column.read = read_member;
	column.data = arena__dup(&page->arena, &member, sizeof(member));
	grid__add(&page->grid, column);
}

/* As in perf, all the events' first figures come before their second ones. */
static void add_figures(struct group_page *page, const struct report_style *style)
{
	for (size_t figure = 0, added = 1; added; figure++) {
		added = 0;
		for (size_t i = 0; i < page->group->len; i++) {
			const struct table *table = page->group->items[i];
			AUTO_VEC struct columns all = { 0 };

			table__add_figures(table, report_style__extras(style, table->metric, false),
					   &all);
			if (figure >= all.len)
				continue;
			added++;
			if (all.items[figure].heading)
				add_column(page, all.items[figure], i,
					   arena__printf(&page->arena, "%s %zu",
							 all.items[figure].heading, i));
		}
	}
}

static void add_rows(struct group_page *page, size_t index)
{
	const struct table *table = page->group->items[index];
	SCOPED(strbuf) struct strbuf text = { 0 };
	size_t count = page->group->len;

	vec__for_each(handle, &table->ranking) {
		struct table_line own = table__line(table, &table->rows.items[*handle]);
		size_t first;

		strbuf__clear(&text);
		for (size_t key = 0; key < table->view.order.count; key++) {
			table__format_cell(table, own.row, key, &text);
			strbuf__putc(&text, '\n');
		}
		/* Rows of one table that read the same stay apart. */
		do {
			strbuf__putc(&text, '\n');
			first = intern_table__add(&page->keys, text.items, text.len) * (count + 1);
		} while (first < page->lines.len && page->lines.items[first + index].row);
		if (first == page->lines.len) {
			vec__for_each(member, page->group)
				vec__push(&page->lines, (struct table_line){ .table = *member });
			vec__push(&page->lines, own);
		}
		page->lines.items[first + index] = own;
	}
}

static bool shows(const struct table_line *line, size_t count, double percent_limit)
{
	for (size_t i = 0; i < count; i++)
		if (table__percent(line[i].table, &line[i].ranked) >= percent_limit)
			return true;
	return false;
}

static void print_title(const struct table_group *group)
{
	for (size_t i = 0; i < group->len; i++) {
		const struct table *table = group->items[i];
		const struct weight *weight = table->view.relative ? &table->passed : &table->whole;

		printf("# %zu: %" PRIu64 " samples of event '%s', with a count of %" PRIu64 "\n", i,
		       weight->samples, table__event(table)->name, weight->period);
	}
	puts("#");
}

void table_group__print(const struct table_group *group, size_t leader,
			const struct report_style *style)
{
	SCOPED(group_page)
	struct group_page page = { group,
				   .grid = { .separator = style->separator, .like_report = true } };
	const struct table *first = group->items[leader];
	size_t count = group->len;

	add_figures(&page, style);
	for (size_t key = 0; key < first->view.order.count; key++) {
		struct column column = sort_key__column(first->view.order.keys[key]);

		add_column(&page, column, count, column.heading);
	}
	for (size_t i = 0; i < count; i++)
		add_rows(&page, (leader + i) % count);
	for (size_t at = 0; at < page.lines.len; at += count + 1)
		if (shows(&page.lines.items[at], count, style->percent_limit))
			grid__fit(&page.grid, &page.lines.items[at]);
	if (!style->quiet) {
		print_title(group);
		grid__print_headings(&page.grid);
	}
	for (size_t at = 0; at < page.lines.len; at += count + 1) {
		const struct table_line *line = &page.lines.items[at];

		if (!shows(line, count, style->percent_limit))
			continue;
		grid__print_row(&page.grid, line, COLOUR_NONE);
		if (line[leader].row && table__event(first)->has_stacks)
			call_graph__print(first, line[leader].row, &style->graph);
	}
	fputs("\n\n", stdout);
}
