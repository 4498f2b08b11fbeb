/* Reports for programs. Documentation/json.md describes their shape. */
#pragma once

#include "util/profile/table.h"

/* Goes up when a member changes its meaning or goes away, and not when one is added. */
enum { REPORT_JSON_VERSION = 1 };

/* Writes to standard output a table of @view for each of @events. Returns the samples shown. */
uint64_t report__print_json(struct profile *profile, const struct view *view,
			    const struct u32_vec *events, double percent_limit);

/* The members that say what @table's event is, what it is weighed by, and what makes a row. */
void table__describe_json(const struct table *table, struct json *json);
