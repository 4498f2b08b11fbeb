/* A table as text, laid out as `perf report --stdio` does. */
#pragma once

#include "ui/stdio/call-graph.h"
#include "util/profile/columns.h"

struct report_style {
	bool quiet; /* rows only */
	bool show_samples, show_period, show_amounts;
	bool hierarchy; /* for a view without children */
	const char *separator; /* between cells, in place of blanks; or NULL */
	double percent_limit; /* lighter rows are left out */
	struct graph_style graph;
	struct words fields; /* the columns as the user named them; empty for the usual ones */
	struct string_vec columns; /* their own names. Keys that are not among them follow. */
	struct u32_vec widths; /* the least, for the first columns */
};

/*
 * The extra_figures to show. Amounts come unasked, except where a script may be reading the columns
 * that it knows from perf: with a separator, or if the output is not @for_people.
 */
int report_style__extras(const struct report_style *style, const struct metric *metric,
			 bool for_people);

/* What comes once, before all tables. */
void report__print_preamble(const struct profile *profile, const struct report_style *style);

void report__print(const struct table *table, const struct report_style *style);
