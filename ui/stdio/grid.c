#include "ui/stdio/grid.h"

#include "util/base/text.h"

enum { LONGEST_RULE = 60 }; /* under a last column of text, whose cells may be pages long */

void grid__add(struct grid *grid, struct column column)
{
	if (column.heading)
		vec__push(&grid->columns,
			  (struct grid_column){
				  column,
				  .width = MAX(column.width, text__width(column.heading)) });
}

static bool is_open_ended(const struct grid *grid, const struct grid_column *column)
{
	return column->column.is_text && column == vec__last(&grid->columns);
}

/*
 * Makes a name one field that a spreadsheet takes as text. A separator within it becomes a dot, as
 * in perf. An apostrophe keeps it from being run as a formula, and quotes are escaped as in CSV.
 */
static void escape_field(struct strbuf *text, const char *separator, bool is_number)
{
	AUTO_FREE char *name = strbuf__take(text);
	const char *first = name + strspn(name, " ");
	bool is_quoted = strchr(name, '"');

	for (char *at = name; *separator && (at = strstr(at, separator)); at++)
		*at = '.';
	strbuf__puts(text, is_quoted ? "\"" : "");
	strbuf__puts(text, !is_number && *first && strchr("=+-@", *first) ? "'" : "");
	for (const char *at = name; *at; at++)
		strbuf__repeat(text, *at, *at == '"' ? 2 : 1);
	strbuf__puts(text, is_quoted ? "\"" : "");
}

static const char *text_of(struct grid *grid, const struct cell *cell)
{
	if (cell->shown && !grid->separator)
		return cell->shown;
	strbuf__clear(&grid->text);
	cell__format(cell, grid->separator, &grid->text);
	if (grid->separator && (cell->kind == CELL_TEXT || cell->shown))
		escape_field(&grid->text, grid->separator, cell->kind == CELL_INTEGER);
	return strbuf__text(&grid->text);
}

static struct cell read_cell(struct grid *grid, const struct grid_column *column, const void *row)
{
	return column->column.read(&column->column, row, &grid->scratch);
}

void grid__fit(struct grid *grid, const void *row)
{
	vec__for_each(column, &grid->columns) {
		size_t most = is_open_ended(grid, column) ? LONGEST_RULE : SIZE_MAX;

		if (column->column.width || column->width >= most)
			continue;

		struct cell cell = read_cell(grid, column, row);
		size_t needed = text__width(text_of(grid, &cell));

		column->width = MAX(column->width, MIN(needed, most));
	}
}

void grid__fit_grid(struct grid *grid, const struct grid *copy)
{
	for (size_t i = 0; i < grid->columns.len; i++)
		grid->columns.items[i].width = MAX(grid->columns.items[i].width,
						   copy->columns.items[i].width);
}

static void start_cell(struct grid *grid, const struct grid_column *column, const char *margin)
{
	strbuf__puts(&grid->line, column == grid->columns.items ? margin : grid->separator ?: "  ");
}

static void add_aligned(struct grid *grid, const struct grid_column *column, const char *text,
			size_t width)
{
	/* In CSV, nothing may follow a closing quote. */
	bool is_bare = grid->separator && (!grid->like_report || *text == '"');

	if (is_bare || is_open_ended(grid, column)) {
		strbuf__puts(&grid->line, text);
	} else if (column->column.is_text) {
		text__pad(&grid->line, text, width);
	} else {
		strbuf__repeat(&grid->line, ' ', width - MIN(text__width(text), width));
		strbuf__puts(&grid->line, text);
	}
}

static void end_line(struct grid *grid, enum colour colour)
{
	if (colour) {
		fprintf(grid->out ?: stdout, "%s%s%s\n", console__colour(colour),
			strbuf__text(&grid->line), console__colour(COLOUR_NONE));
	} else {
		strbuf__putc(&grid->line, '\n');
		fwrite(grid->line.items, 1, grid->line.len, grid->out ?: stdout);
	}
	strbuf__clear(&grid->line);
}

static size_t heading_width(const struct grid *grid, const struct grid_column *column)
{
	return column->width + (column == grid->columns.items ? grid->indent : 0);
}

void grid__print_headings(struct grid *grid)
{
	vec__for_each(column, &grid->columns) {
		start_cell(grid, column, grid->margin ?: "# ");
		add_aligned(grid, column, column->column.heading, heading_width(grid, column));
	}
	end_line(grid, COLOUR_NONE);
	if (grid->separator)
		return;
	vec__for_each(column, &grid->columns) {
		start_cell(grid, column, grid->margin ?: "# ");
		strbuf__repeat(&grid->line, grid->rule ?: '.', heading_width(grid, column));
	}
	end_line(grid, COLOUR_NONE);
	if (!grid->margin)
		fputs("#\n", grid->out ?: stdout);
}

static void add_share(struct grid *grid, struct grid_column *column, double percent)
{
	if (percent != column->percent || !*column->percent_text)
		snprintf(column->percent_text, sizeof(column->percent_text),
			 grid->separator ? "%s %.2f%%%s" : "%s%7.2f%%%s",
			 console__colour(console__heat(percent)), percent,
			 console__colour(COLOUR_NONE));
	column->percent = percent;
	strbuf__puts(&grid->line, column->percent_text);
}

static void add_cell(struct grid *grid, struct grid_column *column, const void *row)
{
	struct cell cell = read_cell(grid, column, row);

	start_cell(grid, column, grid->separator ? "" : "  ");
	if (column == vec__last(&grid->columns))
		strbuf__repeat(&grid->line, ' ', grid->indent);
	if (grid->like_report && cell.kind == CELL_PERCENT)
		add_share(grid, column, cell.real);
	else if (grid->like_report && grid->separator && !column->column.is_text)
		strbuf__printf(&grid->line, " %s", text_of(grid, &cell));
	else
		add_aligned(grid, column, text_of(grid, &cell), column->width);
}

static void add_cells(struct grid *grid, const void *row)
{
	vec__for_each(column, &grid->columns)
		add_cell(grid, column, row);
}

void grid__print_row(struct grid *grid, const void *row, enum colour colour)
{
	add_cells(grid, row);
	end_line(grid, colour);
}

void grid__format_row(struct grid *grid, const void *row)
{
	add_cells(grid, row);
	strbuf__putc(&grid->line, '\n');
}

struct grid grid__copy(const struct grid *grid)
{
	struct grid copy = { grid->out,	   grid->separator, grid->like_report,
			     grid->margin, grid->rule,	    .indent = grid->indent };

	vec__append(&copy.columns, grid->columns.items, grid->columns.len);
	return copy;
}

void grid__deinit(struct grid *grid)
{
	vec__free(&grid->columns);
	strbuf__deinit(&grid->line);
	strbuf__deinit(&grid->text);
	strbuf__deinit(&grid->scratch);
}
