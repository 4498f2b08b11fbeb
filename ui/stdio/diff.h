/* A diff as text, in the columns of `perf diff` and one more for the noise. */
#pragma once

#include "util/profile/diff.h"

struct diff_style {
	const char *separator; /* or NULL for aligned columns */
	double percent_limit; /* a row that is lighter in both profiles is left out */
	bool quiet, show_period, baseline_only;
};

void diff__print(const struct diff *diff, const struct diff_style *style);
