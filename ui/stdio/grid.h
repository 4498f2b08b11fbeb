/*
 * Columns as lines of text: aligned for people, or with a separator for scripts and spreadsheets.
 *
 *	SCOPED(grid) struct grid grid = { .separator = ... };
 *	...grid__add() each column, grid__fit() each row...
 *	grid__print_headings(&grid);
 *	...grid__print_row() each row...
 */
#pragma once

#include "ui/stdio/console.h"
#include "util/base/column.h"

struct grid_column {
	struct column column;
	size_t width;
	/* Most rows have the share of the row above, and printf() is slow. */
	double percent;
	char percent_text[32];
};

struct grid {
	FILE *out; /* NULL for standard output */
	const char *separator; /* between cells, in place of blanks; or NULL */
	/* As in perf report: shares are coloured, and a separator does not remove the blanks. */
	bool like_report;
	const char *margin; /* before the headings; NULL for "# " */
	char rule; /* under the headings; 0 for dots */
	/* Room for nesting: it widens the first heading, and precedes the last cell. */
	size_t indent;

	VEC(struct grid_column) columns;
	struct strbuf line, text, scratch;
};

/* Columns without a heading are left out. */
void grid__add(struct grid *grid, struct column column);

/* Widens the columns that @row would not fit. Those that were added with a width keep it. */
void grid__fit(struct grid *grid, const void *row);

/* Makes each column at least as wide as in @copy. */
void grid__fit_grid(struct grid *grid, const struct grid *copy);

/* The headings and, unless there is a separator, a rule under them. */
void grid__print_headings(struct grid *grid);

/* Prints @row after whatever the caller has put in the grid's line. */
void grid__print_row(struct grid *grid, const void *row, enum colour colour);

/* Appends @row and a newline to the grid's line, and prints nothing. */
void grid__format_row(struct grid *grid, const void *row);

/* A grid of the same columns, for another thread to use. */
struct grid grid__copy(const struct grid *grid);

void grid__deinit(struct grid *grid);
