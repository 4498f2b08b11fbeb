/* A table's rows nested by sort key, for a view without children. */
#pragma once

#include "util/profile/table.h"

struct hierarchy_entry {
	const struct row *row; /* its heaviest row; at the last level, its only one */
	struct weight weight;
	uint64_t longest;
	uint32_t level; /* the sort key that it stands for */
};

/* In the order shown: each entry is followed by those under it, heaviest first. */
struct hierarchy VEC_MEMBERS(struct hierarchy_entry);

struct hierarchy table__hierarchy(const struct table *table);
