/* The cache lines that threads contend for, as text. */
#pragma once

#include "ui/stdio/report.h"

/* @table has SHARING_KEYS. */
void sharing__print(const struct table *table, const struct report_style *style);
