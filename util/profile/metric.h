/*
 * A metric says what an event's samples add up to: time on a CPU, time blocked, bytes, or just
 * occurrences. Every view takes its unit and its wording from here, and none looks at an event's
 * name.
 *
 * Each event has the metric of its periods. It may have a second one, which weighs the same samples
 * in another way; `report --latency` asks for one such.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/unit.h"
#include "util/event/made-up.h"

struct weight {
	uint64_t samples;
	uint64_t period;
	uint64_t second; /* the amount by the event's second metric */
};

static inline void weight__add(struct weight *sum, const struct weight *weight)
{
	sum->samples += weight->samples;
	sum->period += weight->period;
	sum->second += weight->second;
}

static inline void weight__subtract(struct weight *rest, const struct weight *weight)
{
	rest->samples -= weight->samples;
	rest->period -= weight->period;
	rest->second -= weight->second;
}

/* @part of @whole of its amounts. The number of samples stays. */
static inline struct weight weight__part(const struct weight *weight, uint64_t part, uint64_t whole)
{
	return (struct weight){ weight->samples, (__uint128_t)weight->period * part / whole,
				(__uint128_t)weight->second * part / whole };
}

struct sample_context;

struct metric {
	const char *name; /* for programs */
	const char *heading; /* of a column of its amounts */
	const char *meaning; /* what is summed, as in "3.2 s of CPU time" */
	enum unit unit;
	bool is_duration; /* a sample is the stretch of time that ends with it, a period long */
	bool in_wall_time; /* its samples count for wall-time too, if all the parts are there */
	bool on_request; /* it repeats another event, so it is shown only when it is named */
	bool in_perf; /* perf reports such events too, so scripts expect just perf's columns */
	bool has_column; /* a second metric that is shown beside the amounts of the first */

	/* It is of this made-up event, or if there is a test, of the events that pass it. */
	enum made_up_event event;
	bool (*measures)(const struct perf_event_attr *attr, const char *event_name);
	/*
	 * Sets a second metric's @amount for one sample. Returns false if that is only a stand-in,
	 * for want of something in the recording. NULL for a metric of periods.
	 */
	bool (*weigh)(const struct sample_context *context, uint64_t *amount);
	/* What is wrong when no sample could be weighed, and the way out. */
	const char *remedy;
};

/* These take the place of an event's own where a selection counts something else. */
extern const struct metric branches_metric, weights_metric;

/* The metric of an event's periods; never NULL. */
const struct metric *metric__of_periods(const struct perf_event_attr *attr, const char *event_name);

/* An event's second metric, or NULL. */
const struct metric *metric__second(const struct perf_event_attr *attr, const char *event_name);

static inline uint64_t metric__amount(const struct metric *metric, const struct weight *weight)
{
	return metric->weigh ? weight->second : weight->period;
}
