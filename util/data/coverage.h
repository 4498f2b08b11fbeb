/* What a recording covers: which kind of target, for how long, and how much of its CPU time. */
#pragma once

#include "util/base/compiler.h"

/* Recordings hold these numbers. */
enum coverage_kind {
	COVERS_UNKNOWN, /* perf does not say */
	COVERS_COMMAND, /* that we launched, so the totals are the cost of one run */
	COVERS_TASKS, /* that were running, so the totals depend on how long we watched */
	COVERS_CPUS, /* likewise */
};

/* For how long sampling was switched off, from the start of the first pause to the last's end. */
struct paused_time {
	uint64_t start, end, total;
};

void paused_time__add(struct paused_time *sum, const struct paused_time *later);

/* The part from @start to @end. Where that cuts through several pauses, it is an estimate. */
uint64_t paused_time__within(const struct paused_time *paused, uint64_t start, uint64_t end);

/* Times are in nanoseconds, and 0 if unknown, as after a recorder was killed. */
struct coverage {
	enum coverage_kind kind;
	uint64_t start_time, end_time; /* of sampling, on the samples' clock */
	uint64_t cpu_time; /* of a command or tasks, as the kernel counted it */
	/* Each thread starts a whole period from its first sample, so short ones go unseen. */
	uint64_t unsampled_time, exited_threads;
	struct paused_time paused;
};

/* How much CPU time has no samples, why, and the way out; or NULL if it is too little to matter. */
char *coverage__explain_unsampled(const struct coverage *coverage);
