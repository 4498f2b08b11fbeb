/* A copy of a record, for a stage that holds one back. */
#pragma once

#include "util/base/vec.h"
#include "util/data/record.h"

/* A zeroed one is empty. It may be moved. */
struct kept_record {
	struct record record;
	struct u64_vec storage; /* all that @record points to; reused by the next copy */
};

/* @record must not point into @kept. A sample's group counts and interrupt registers are lost. */
void kept_record__set(struct kept_record *kept, const struct record *record);
void kept_record__deinit(struct kept_record *kept);
