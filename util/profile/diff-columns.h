/* The columns of a diff, for text, JSON, Markdown and the browser alike. */
#pragma once

#include "util/profile/diff.h"

/* What the columns read. */
struct diff_line {
	const struct diff *diff;
	const struct diff_row *row;
};

enum diff_figures {
	DIFF_SHARES = 1 << 0, /* perf's two columns for the diff's method */
	DIFF_PERIODS = 1 << 1,
	DIFF_COSTS = 1 << 2,
	DIFF_NOISE = 1 << 3,
	DIFF_FOR_PROGRAMS = 1 << 4,
};

/* Appends the columns of those groups of figures. */
void diff__add_figures(const struct diff *diff, int groups, struct columns *columns);

/* Appends a column for each sort key. They cannot read the total's row. */
void diff__add_keys(const struct diff *diff, struct columns *columns);
