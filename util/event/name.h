/* The events that the kernel defines on every machine, and perf's names for them. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/compiler.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t type; /* PERF_TYPE_HARDWARE, _SOFTWARE or _HW_CACHE */
	uint64_t config;
};

/* Ends with a row whose name is NULL. */
extern const struct generic_event generic_events[];

/* By name or alias, in any case; NULL if there is none. */
const struct generic_event *generic_event__find(const char *name);

/*
 * What perf calls an event that its recording does not name, such as "cycles:ppp" or "raw 0x3c:u",
 * for the caller to free. For a tracepoint, ask trace_formats__name() first.
 */
char *event_attr__name(const struct perf_event_attr *attr);

/* Whether the event counts nanoseconds. */
static inline bool event_attr__is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a hybrid CPU, the upper half of the config says which kind of core. */
static inline bool event_attr__is_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

static inline bool event_attr__has_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}
