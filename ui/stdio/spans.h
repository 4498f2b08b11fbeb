/* `report --spans`. */
#pragma once

#include "util/profile/span-summary.h"

/* With a @separator, only the table that has a row for each kind of span. */
void spans__print(const struct span_summary *summary, const char *separator);
void spans__print_json(const struct span_summary *summary);
