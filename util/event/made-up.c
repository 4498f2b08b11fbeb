#include "util/event/made-up.h"

#include "util/base/text.h"

#define CONFIG_BASE UINT64_C(0x464f525000000000) /* "PROF" in the upper half */

static const char *const names[MADE_UP_EVENT_COUNT] = {
	[MADE_UP_OFF_CPU] = "offcpu-time",
	[MADE_UP_RUNQUEUE] = "runqueue-time",
	[MADE_UP_ON_CPU] = "oncpu-time",
	[MADE_UP_WALL] = "wall-time",
	[MADE_UP_SPAN] = "span",
	[MADE_UP_HEAP_ALLOCATED] = "heap-allocated",
	[MADE_UP_HEAP_FREED] = "heap-freed",
	[MADE_UP_HEAP_PEAK] = "heap-peak",
	[MADE_UP_HEAP_LEAKED] = "heap-leaked",
};

const char *made_up_event__name(enum made_up_event event)
{
	return names[event];
}

uint64_t made_up_event__config(enum made_up_event event)
{
	return CONFIG_BASE + event;
}

enum made_up_event event_attr__made_up(const struct perf_event_attr *attr, const char *name)
{
	bool may_be_off_cpu = attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
			      attr->config == PERF_COUNT_SW_BPF_OUTPUT;

	if (attr->type != PERF_TYPE_SOFTWARE)
		return NOT_MADE_UP;
	if (attr->config - CONFIG_BASE < MADE_UP_EVENT_COUNT)
		return (enum made_up_event)(attr->config - CONFIG_BASE);
	if (may_be_off_cpu && text__starts_with(name, names[MADE_UP_OFF_CPU]))
		return MADE_UP_OFF_CPU;
	return NOT_MADE_UP;
}
