/* The first half of making a table. Only table.c calls it. */
#pragma once

#include "util/profile/table.h"

/* Filters the tallies, and fills in their contexts, their paths and the parts of their sites. */
void table__choose_tallies(struct table *table);
