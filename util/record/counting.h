/* Counts events over a target, once, at intervals, or for several runs of a command. */
#pragma once

#include "util/base/parse.h"
#include "util/record/breakdown.h"
#include "util/record/target.h"

struct counting {
	struct target_options target;
	struct evlist events;
	unsigned int runs; /* at least 1 */
	unsigned int interval_ms; /* or 0 */
	uint64_t delay; /* in nanoseconds; NEVER leaves it to @control */
	unsigned int timeout_ms; /* or 0 */
	const char *control; /* see control__open(); or NULL */
	enum breakdown breakdown;
	const char *core_kind; /* the only one to show, as "atom" or "cpu_atom"; or NULL */
	bool unscaled; /* counts stay as they are, however short a time they ran */
	bool summary; /* the intervals are followed by their sum */
	bool syncs; /* the file systems, before each run */
	struct words before, after; /* commands for each run, ending with NULL; or empty */
};

/* A mean and its uncertainty, by Welford's method. A zeroed one has seen nothing. */
struct mean {
	uint64_t count;
	double value, squares;
};

/* The standard error of the mean. */
double mean__error(const struct mean *mean);

/* One event, in one part of the target or in all, and on one kind of core or on all. */
struct counter {
	const struct evsel *evsel;
	const struct counted_part *part; /* or NULL */
	const struct core_kind *core; /* or NULL */
	bool unscaled;
	struct mean count; /* in the event's unit, scaled up to the time that it was enabled */
	struct mean time_enabled, time_running;
};

/* Adds one reading. An event that shared its hardware counter ran for only part of the time. */
void counter__add(struct counter *counter, const struct event_count *reading);

/* Times are in seconds. */
struct counts {
	VEC(struct counter) counters;
	struct mean elapsed;
	struct mean user, system; /* of the command; unset if something else was counted */
	VEC(double) runs; /* the time that each took */
	double since_start;
	bool is_interval;
};

typedef void counts_listener(void *context, const struct counts *counts);

/* @listener hears of each interval, and of the whole at the end. @status is ours to exit with. */
struct error *counting__run(struct counting *counting, struct feedback *feedback,
			    counts_listener *listener, void *context, int *status);
