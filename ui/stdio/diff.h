/* A diff as text, as Markdown for a pull request, or as JSON. */
#pragma once

#include "util/profile/diff-columns.h"

struct diff_style {
	const char *separator; /* or NULL for aligned columns */
	double percent_limit; /* a row that is lighter in both profiles is left out */
	double fail_above; /* in percent; negative if there is no gate */
	bool quiet, show_period, baseline_only;
};

/* One line on how the total changed, for the caller to free. */
char *diff__describe_total(const struct diff *diff);

void diff__print(const struct diff *diff, const struct diff_style *style);

/* The total, and only the rows that changed beyond noise. */
void diff__print_markdown(const struct diff *diff, const struct diff_style *style);

/* One member of the array "events"; see Documentation/json.md. */
void diff__write_json(const struct diff *diff, const struct diff_style *style, struct json *json);

/* Says on standard error what grew by more than the gate allows. Returns whether anything did. */
bool diff__report_regressions(const struct diff *diff, const struct diff_style *style);
