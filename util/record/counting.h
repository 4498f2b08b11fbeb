/* Counts events over a target, once, at intervals, or for several runs of a command. */
#pragma once

#include "util/record/target.h"

struct counting {
	struct target_options target;
	struct evlist events;
	unsigned int runs; /* at least 1 */
	unsigned int interval_ms; /* or 0 */
	unsigned int delay_ms, timeout_ms; /* or 0 */
	bool per_cpu;
};

/* A mean and its uncertainty, by Welford's method. A zeroed one has seen nothing. */
struct mean {
	uint64_t count;
	double value, squares;
};

void mean__add(struct mean *mean, double number);

/* The standard error of the mean. */
double mean__error(const struct mean *mean);

/* One event, on one CPU, on one kind of core, or on all. */
struct counter {
	const struct evsel *evsel;
	int cpu; /* or -1 */
	const struct core_kind *core; /* or NULL */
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
	double since_start;
};

typedef void counts_listener(void *context, const struct counts *counts);

/* @listener hears of each interval, or else once at the end. @status is for us to exit with. */
struct error *counting__run(struct counting *counting, struct feedback *feedback,
			    counts_listener *listener, void *context, int *status);
