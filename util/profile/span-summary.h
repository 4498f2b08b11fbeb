/* How long the spans of each kind took, and which were the slowest. */
#pragma once

#include "util/base/column.h"
#include "util/profile/batch.h"

struct slow_span {
	uint64_t start, duration;
	struct task task;
	char *arguments; /* printable */
};

/* The spans that took at least @from nanoseconds, and less than @to. */
struct span_bucket {
	uint64_t from, to, count;
	uint64_t largest_count; /* among its neighbours */
};

struct span_statistics {
	const char *name; /* NULL for an event that is no span */
	struct u64_vec durations; /* rising, in the end */
	uint64_t total, unpaired;
	uint64_t cut_short; /* ended at a tail call */
	VEC(struct slow_span) slowest; /* falling */
	VEC(struct span_bucket) histogram;
};

/* Start with `{ .most_listed = ... }`. */
struct span_summary {
	size_t most_listed;
	VEC(struct span_statistics) kinds; /* by the profile's event */
	struct strbuf scratch;
};

/* Passes over samples that are no spans. */
void span_summary__add(struct span_summary *summary, const struct profile *profile,
		       const struct profile_sample *sample);

/* After the last sample. */
void span_summary__finish(struct span_summary *summary, const struct profile *profile);
void span_summary__deinit(struct span_summary *summary);

/* For rows that are a struct span_statistics, a struct span_bucket and a struct slow_span. */
void span_statistics__add_columns(struct columns *columns);
void span_bucket__add_columns(struct columns *columns);
void slow_span__add_columns(struct columns *columns);
