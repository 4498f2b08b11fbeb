/* The rows of a report, which may be very many, on all CPUs. Only report.c calls these. */
#pragma once

#include "ui/stdio/grid.h"
#include "ui/stdio/report.h"

/* Widens @grid's columns for all the rows that @style shows. */
void report_rows__fit(const struct table *table, const struct report_style *style,
		      struct grid *grid);

/* Prints them, each with its call graph. */
void report_rows__print(const struct table *table, const struct report_style *style,
			const struct grid *grid);
