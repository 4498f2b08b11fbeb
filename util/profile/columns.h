/* The columns of a table, for text, JSON and the browser alike. */
#pragma once

#include "util/profile/hierarchy.h"

/* What the columns read: a row, or in a hierarchy a group of rows. */
struct table_line {
	const struct table *table;
	const struct row *row; /* for its keys */
	struct weight self;
	struct weight ranked; /* with children, the total; else the same as @self */
	uint64_t longest;
};

struct table_line table__line(const struct table *table, const struct row *row);
struct table_line table__line_of_entry(const struct table *table,
				       const struct hierarchy_entry *entry);

/* The figures that are shown only when asked for. */
enum extra_figures {
	FIGURES_SAMPLES = 1 << 0,
	FIGURES_PERIOD = 1 << 1,
	/* In the metric's unit; for durations, their count and sizes too. */
	FIGURES_AMOUNTS = 1 << 2,
};

/* Appends the columns of @table's figures. */
void table__add_figures(const struct table *table, int extras, struct columns *columns);

/* The column of one sort key. */
struct column sort_key__column(const struct sort_key *key);

/* Appends the columns for programs: all figures, all keys, and what else tells rows apart. */
void table__add_all_columns(const struct table *table, struct columns *columns);
