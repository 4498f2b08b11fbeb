/* The first half of making a table. Only table.c calls it. */
#pragma once

#include "util/profile/table.h"

/* Whether @stack was sampled at a level, user or kernel, that @view does not leave out. */
bool view__shows_level(const struct view *view, const struct profile *profile, uint32_t stack);

/* Filters the tallies, and fills in their contexts, their paths and the parts of their sites. */
void table__choose_tallies(struct table *table);
