/* Counters in the layouts of perf stat. */
#pragma once

#include "util/record/counting.h"

struct counts_page {
	FILE *out;
	const char *subject; /* printable, such as "'ls -l'" */
	const char *separator; /* gives separated values, unless NULL */
	bool json;
	bool thousands; /* are set apart, in the layout for people */
	bool intervals; /* lines start with a time, or with "summary" */
	bool bare_summary; /* without that word */
	bool clears; /* the screen, before each interval */
	bool lists_runs;
	bool begun;
};

void counts_page__print(struct counts_page *page, const struct counts *counts);
