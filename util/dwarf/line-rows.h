/*
 * Which line each address of a unit has. libdw allocates every row by itself and sorts them all,
 * which takes six times as long as this: within a sequence, rows are in order already.
 */
#pragma once

#include "util/dwarf/line-tables.h"

struct line_row {
	uint64_t address;
	uint32_t file; /* an index in the unit's table of files */
	uint32_t line;
};

/* Rows for one stretch of code. */
struct line_sequence {
	uint64_t start, end;
	size_t first, count;
};

struct line_rows {
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences; /* by start */
	bool is_damaged;
};

/*
 * Runs @table's program into zeroed @rows. A linker lets the code that it discards start at address
 * 0, so such sequences count only if @zero_is_code.
 */
void line_rows__read(struct line_rows *rows, const struct line_table *table, bool zero_is_code);

/* NULL if no sequence covers @address. */
const struct line_row *line_rows__find(const struct line_rows *rows, uint64_t address);

void line_rows__free(struct line_rows *rows);
