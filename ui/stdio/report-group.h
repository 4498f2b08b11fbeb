/* Several events side by side, as `perf report --group` has them. */
#pragma once

#include "ui/stdio/report.h"

/* The events of a group have one view, and are in the order of their columns. */
struct table_group VEC_MEMBERS(struct table *);

void table_group__deinit(struct table_group *group);

/* The table number @leader gives the rows their order and their stacks. */
void table_group__print(const struct table_group *group, size_t leader,
			const struct report_style *style);
