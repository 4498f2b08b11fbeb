#include "ui/stdio/sharing.h"

#include "ui/stdio/grid.h"
#include "util/profile/sharing.h"

static void print_line(const struct table *table, const struct shared_line *line)
{
	const struct sort_order *order = &table->view.order;
	SCOPED(grid) struct grid grid = { .like_report = true };
	SCOPED(strbuf) struct strbuf name = { 0 };
	AUTO_VEC struct columns figures = { 0 };

	table__format_cell(table, &table->rows.items[line->rows.items[0]],
			   SHARING_FIRST_SHOWN_KEY - 1, &name);
	printf("# %.2f%%  %s  is shared %s by %u threads\n", table__percent(table, &line->weight),
	       strbuf__text(&name), line->is_false ? "falsely" : "truly", line->threads);
	table__add_figures(table, FIGURES_SAMPLES, &figures);
	vec__for_each(figure, &figures)
		grid__add(&grid, *figure);
	for (size_t i = SHARING_FIRST_SHOWN_KEY; i < order->count; i++)
		grid__add(&grid, sort_key__column(order->keys[i]));
	vec__for_each(row, &line->rows) {
		struct table_line cells = table__line(table, &table->rows.items[*row]);

		grid__fit(&grid, &cells);
	}
	grid__print_headings(&grid);
	vec__for_each(row, &line->rows) {
		struct table_line cells = table__line(table, &table->rows.items[*row]);

		grid__print_row(&grid, &cells, COLOUR_NONE);
	}
	putchar('\n');
}

void sharing__print(const struct table *table, const struct report_style *style)
{
	SCOPED(shared_lines) struct shared_lines lines = table__shared_lines(table);

	printf("# Cache lines that one thread wrote and another used, by %s: %zu\n\n",
	       table->profile->events.items[table->view.event].name, lines.len);
	vec__for_each(line, &lines)
		if (table__percent(table, &line->weight) >= style->percent_limit)
			print_line(table, line);
}
