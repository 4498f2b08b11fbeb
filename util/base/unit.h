/* What a number measures, and how people like to read it. */
#pragma once

#include "util/base/strbuf.h"

enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };

/* For programs: "count", "nanoseconds" or "bytes". */
const char *unit__name(enum unit unit);

/* Appends @amount to three or four digits, in the multiple that suits it: "12.3 ms", "4.00 KiB". */
void unit__format(enum unit unit, double amount, struct strbuf *out);
