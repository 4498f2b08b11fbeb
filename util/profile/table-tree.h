/* The first half of making a table. Only table.c calls it. */
#pragma once

#include "util/profile/table.h"

/* Fills in @table's leaves, what passed, its nodes with their own weights, and empty rows. */
void table__build_tree(struct table *table, const struct naming *naming);
