/* The processes that have been forked since some moment, and so have inherited events. */
#pragma once

#include "util/base/hash.h"

struct lineage {
	struct u64_map earlier_pids;
};

/* Makes now that moment. */
void lineage__init(struct lineage *lineage);
void lineage__deinit(struct lineage *lineage);

/* Appends the new processes that descend from @pids. An orphan is missed. */
void lineage__add_descendants(const struct lineage *lineage, struct u32_vec *pids);
