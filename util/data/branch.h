/* One entry of a sample's branch stack, decoded. Our system's header may lack the newer fields. */
#pragma once

#include "util/data/record.h"

struct branch_record {
	uint64_t from, to;
	bool mispredicted, predicted; /* neither, if the CPU does not say */
	bool in_transaction, aborted;
	uint16_t cycles; /* since the branch before; 0 if unknown */
	const char *type; /* such as "COND"; "" if unknown */
	const char *speculation; /* NULL if unknown */
};

/* Entry number @index, where 0 is the latest. */
struct branch_record sample__branch(const struct sample *sample, uint32_t index);

/* Whether samples have the latest branches, and not the calls that are open. */
static inline bool event_attr__has_branches(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}
