/*
 * The functions by which a program or a thread gets going, such as _start. They are on every stack
 * and say nothing, so a view may leave them out where they are a stack's outermost frames.
 */
#pragma once

#include "util/profile/table.h"

/* Sets them in @is_start_up, which has a place for each function. @table's rows are functions. */
void start_up__find(const struct table *table, bool *is_start_up);

/* Makes @table's call trees leave them out where they have only such callers. No figure changes. */
void table__mark_start_up(struct table *table);

/* A flag for each row that only starts the others, by those marks. The caller frees them. */
bool *table__start_up_rows(const struct table *table);
