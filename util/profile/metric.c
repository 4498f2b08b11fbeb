#include "util/profile/metric.h"

#include "util/data/extras.h"
#include "util/event/name.h"
#include "util/profile/profile.h"
#include "util/profile/sample-context.h"

static bool is_clock(const struct perf_event_attr *attr, UNUSED const char *name)
{
	return event_attr__is_clock(attr);
}

static bool is_the_kernels(const struct perf_event_attr *attr, const char *name)
{
	return event_attr__made_up(attr, name) == NOT_MADE_UP;
}

static bool is_of_heap(const struct perf_event_attr *attr, const char *name)
{
	enum made_up_event event = event_attr__made_up(attr, name);

	return event >= MADE_UP_HEAP_ALLOCATED && event <= MADE_UP_HEAP_LEAKED;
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

static bool weigh_allocations(const struct sample_context *context, uint64_t *amount)
{
	struct extra block = sample__extra(&context->record->sample, EXTRA_HEAP_BLOCK);

	*amount = block.size >= 2 * sizeof(uint64_t) ? block.words[1] : 1;
	return true;
}

#define NO_SWITCHES \
	"the recording holds no context switches; make one with 'profiler record --latency'"

/* An event takes the first metric of periods that measures it, and the first second metric. */
static const struct metric metrics[] = {
	{ "cpu", "Time", "CPU time", UNIT_NANOSECONDS, .in_perf = true, .measures = is_clock },
	{ "blocked", "Time", "time blocked", UNIT_NANOSECONDS, .is_duration = true,
	  .in_wall_time = true, .event = MADE_UP_OFF_CPU },
	{ "runnable", "Time", "time waiting for a CPU", UNIT_NANOSECONDS, .is_duration = true,
	  .in_wall_time = true, .event = MADE_UP_RUNQUEUE },
	{ "running", "Time", "time on a CPU", UNIT_NANOSECONDS, .is_duration = true,
	  .in_wall_time = true, .on_request = true, .event = MADE_UP_ON_CPU },
	{ "wall", "Time", "threads' time in any state", UNIT_NANOSECONDS, .is_duration = true,
	  .event = MADE_UP_WALL },
	{ "span", "Time", "time in spans", UNIT_NANOSECONDS, .is_duration = true,
	  .event = MADE_UP_SPAN },
	{ "allocated", "Bytes", "memory allocated", UNIT_BYTES, .event = MADE_UP_HEAP_ALLOCATED },
	{ "peak", "Bytes", "memory live at the peak", UNIT_BYTES, .event = MADE_UP_HEAP_PEAK },
	{ "leaked", "Bytes", "memory live at the end", UNIT_BYTES, .event = MADE_UP_HEAP_LEAKED },
	{ "events", "Events", "events", UNIT_COUNT, .in_perf = true, .measures = is_any },

	{ "latency", "Time", "elapsed time", UNIT_NANOSECONDS, .in_perf = true,
	  .measures = is_clock, .weigh = weigh_latency, .remedy = NO_SWITCHES },
	{ "latency", "Events", "events, each divided among the threads that ran", UNIT_COUNT,
	  .in_perf = true, .measures = is_the_kernels, .weigh = weigh_latency,
	  .remedy = NO_SWITCHES },
	{ "allocations", "Blocks", "allocations", UNIT_COUNT, .has_column = true,
	  .measures = is_of_heap, .weigh = weigh_allocations },
};

const struct metric branches_metric = { "branches", "Branches", "branches", UNIT_COUNT,
					.in_perf = true };
const struct metric weights_metric = { "weight", "Weight", "latency", UNIT_COUNT, .in_perf = true };

static const struct metric *find(const struct perf_event_attr *attr, const char *name, bool second)
{
	array__for_each(metric, metrics)
		if (!metric->weigh == !second &&
		    (metric->measures ? metric->measures(attr, name) :
					metric->event == event_attr__made_up(attr, name)))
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
