/* A table as text, laid out as `perf report --stdio` does. */
#pragma once

#include "ui/stdio/call-graph.h"

struct report_style {
	bool quiet; /* rows only */
	bool show_samples, show_period;
	bool hierarchy; /* for a view without children */
	const char *separator; /* between cells, in place of blanks; or NULL */
	double percent_limit; /* lighter rows are left out */
	struct graph_style graph;
};

/* What comes once, before all tables. */
void report__print_preamble(const struct profile *profile, const struct report_style *style);

void report__print(const struct table *table, const struct report_style *style);
