#include "util/profile/metric.h"

#include "util/event/made-up.h"
#include "util/event/name.h"
#include "util/profile/profile.h"
#include "util/profile/sample-context.h"

static bool is_clock(const struct perf_event_attr *attr, UNUSED const char *name)
{
	return event_attr__is_clock(attr);
}

static bool is_off_cpu(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == MADE_UP_OFF_CPU;
}

static bool is_span(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == MADE_UP_SPAN;
}

static bool is_runqueue(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == MADE_UP_RUNQUEUE;
}

static bool is_on_cpu(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == MADE_UP_ON_CPU;
}

static bool is_wall(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == MADE_UP_WALL;
}

static bool is_the_kernels(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == NOT_MADE_UP;
}

static bool is_any(UNUSED const struct perf_event_attr *attr, UNUSED const char *name)
{
	return true;
}

/* While four threads run, each accounts for a quarter of the time that the user waits. */
static bool weigh_latency(const struct sample_context *context, uint64_t *amount)
{
	uint64_t period = context->record->sample.period;

	*amount = context->parallelism > 1 ? period / context->parallelism : period;
	return context->profile->has_switches;
}

#define NO_SWITCHES \
	"the recording holds no context switches; make one with 'profiler record --latency'"

/* An event takes the first metric of periods that measures it, and the first second metric. */
static const struct metric metrics[] = {
	{ "cpu", "Time", "CPU time", UNIT_NANOSECONDS, .in_perf = true, .measures = is_clock },
	{ "blocked", "Time", "time blocked", UNIT_NANOSECONDS, .is_duration = true,
	  .in_wall_time = true, .measures = is_off_cpu },
	{ "runnable", "Time", "time waiting for a CPU", UNIT_NANOSECONDS, .is_duration = true,
	  .in_wall_time = true, .measures = is_runqueue },
	{ "running", "Time", "time on a CPU", UNIT_NANOSECONDS, .is_duration = true,
	  .in_wall_time = true, .on_request = true, .measures = is_on_cpu },
	{ "wall", "Time", "threads' time in any state", UNIT_NANOSECONDS, .is_duration = true,
	  .measures = is_wall },
	{ "span", "Time", "time in spans", UNIT_NANOSECONDS, .is_duration = true,
	  .measures = is_span },
	{ "events", "Events", "events", UNIT_COUNT, .in_perf = true, .measures = is_any },

	{ "latency", "Time", "elapsed time", UNIT_NANOSECONDS, .in_perf = true,
	  .measures = is_clock, .weigh = weigh_latency, .remedy = NO_SWITCHES },
	{ "latency", "Events", "events, each divided among the threads that ran", UNIT_COUNT,
	  .in_perf = true, .measures = is_the_kernels, .weigh = weigh_latency,
	  .remedy = NO_SWITCHES },
};

static const struct metric *find(const struct perf_event_attr *attr, const char *name, bool second)
{
	array__for_each(metric, metrics)
		if (!metric->weigh == !second && metric->measures(attr, name))
			return metric;
	return NULL;
}

const struct metric *metric__of_periods(const struct perf_event_attr *attr, const char *event_name)
{
	return find(attr, event_name, false);
}

const struct metric *metric__second(const struct perf_event_attr *attr, const char *event_name)
{
	return find(attr, event_name, true);
}
