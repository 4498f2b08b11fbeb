#include "util/record/rates.h"

#include <inttypes.h>

enum {
	/* Rough sizes of a sample's parts, in bytes. */
	PLAIN_SAMPLE_SIZE = 128,
	CHAIN_SIZE = 512,
	BRANCHES_SIZE = 768,

	/* A second, for events whose rate only the workload knows. */
	GUESSED_RATE = 100000,

	/* How long a ring can wait for the recorder, in milliseconds. */
	AMPLE_SLACK = 60,
	USUAL_SLACK = 15,
	LEAST_SLACK = 8,

	/* A default rate that has to be lowered this far is not worth a warning. */
	GOOD_FREQUENCY = 1000,

	/* The samples that a counter gives at once, while the kernel seeks its period. */
	FIRST_BURST = 16,
};

/* The kernel sets aside the whole size of a stack copy, however little there is to copy. */
static size_t sample_size(const struct sampling *sampling)
{
	const struct call_graph *graph = &sampling->call_graph;

	return MIN(PLAIN_SAMPLE_SIZE + (graph->mode ? CHAIN_SIZE : 0) +
			   (sampling->branch_type ? BRANCHES_SIZE : 0) + graph->stack_size,
		   UINT16_MAX);
}

static bool fires_each_time(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
}

static bool takes_default_rate(const struct sampling *sampling, const struct evsel *evsel)
{
	return !evsel->rate_given && !sampling->frequency && !sampling->period &&
	       !fires_each_time(&evsel->attr);
}

static uint64_t expected_rate(const struct sampling *sampling, const struct evsel *evsel)
{
	if (takes_default_rate(sampling, evsel))
		return sampling->usual_frequency ?: DEFAULT_FREQUENCY;
	if (evsel->rate_given || !sampling->frequency)
		return GUESSED_RATE;
	return MIN(sampling->frequency, GUESSED_RATE);
}

uint64_t rates__expected(const struct sampling *sampling)
{
	uint64_t rate = 0;

	vec__for_each(evsel, &sampling->events.events)
		rate += expected_rate(sampling, evsel);
	return rate + sampling->inputs.events.len * GUESSED_RATE;
}

size_t rates__ample_ring_size(const struct sampling *sampling)
{
	return rates__expected(sampling) * sample_size(sampling) * AMPLE_SLACK / 1000;
}

size_t rates__least_ring_size(const struct sampling *sampling)
{
	return 2 * sample_size(sampling);
}

/* The rate at which a ring takes @slack milliseconds to fill. */
static uint64_t affordable_rate(const struct sampling *sampling, size_t ring_size,
				unsigned int slack)
{
	return ring_size / sample_size(sampling) * 1000 / slack;
}

/* The 512 KB that any user has for each CPU afford GOOD_FREQUENCY, even with whole stack copies. */
static uint64_t default_frequency(const struct sampling *sampling, size_t ring_size,
				  struct feedback *feedback)
{
	size_t sharers = 0;

	vec__for_each(evsel, &sampling->events.events)
		sharers += takes_default_rate(sampling, evsel);
	if (!sharers)
		return DEFAULT_FREQUENCY;

	uint64_t safe = affordable_rate(sampling, ring_size, USUAL_SLACK) / sharers;
	uint64_t most = MAX(affordable_rate(sampling, ring_size, LEAST_SLACK) / sharers, 1);

	if (sampling->usual_frequency && most >= sampling->usual_frequency)
		return sampling->usual_frequency;
	/* Following waits or allocations costs enough, and they are what is looked for. */
	if (most >= GOOD_FREQUENCY && (sampling->off_cpu || sampling->heap))
		return GOOD_FREQUENCY;
	if (most >= GOOD_FREQUENCY)
		return MIN(MAX(safe, GOOD_FREQUENCY), DEFAULT_FREQUENCY);
	feedback__warn(feedback,
		       "sampling at %" PRIu64 " Hz, as each CPU's buffer has only %zu KB; "
		       "%s, or choose a rate with -F",
		       most, ring_size / 1024,
		       sampling->ring_size ? "raise -m" : "raise 'ulimit -l'");
	return most;
}

static void set_rate(const struct sampling *sampling, struct evsel *evsel, uint64_t frequency)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (!evsel->rate_given) {
		attr->freq = !sampling->period && (!fires_each_time(attr) || sampling->frequency);
		attr->sample_period = attr->freq ? frequency : sampling->period ?: 1;
	}
	/* Asked for its period, a software event fires every time, whatever period was set. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void limit_frequencies(struct evlist *events, struct feedback *feedback)
{
	uint64_t limit = event__max_frequency();
	bool limited = false;

	vec__for_each(evsel, &events->events) {
		if (evsel->attr.freq && evsel->attr.sample_freq > limit) {
			evsel->attr.sample_freq = limit;
			limited = true;
		}
	}
	if (limited)
		feedback__warn(feedback,
			       "sampling at %" PRIu64 " Hz, the most that "
			       "kernel.perf_event_max_sample_rate allows",
			       limit);
}

/* A ring that cannot hold a counter's first burst would lose samples on every run. */
static void avoid_burst(struct sampling *sampling, size_t ring_size)
{
	vec__for_each(evsel, &sampling->events.events)
		if (evsel->implicit && evsel->attr.type == PERF_TYPE_HARDWARE && evsel->attr.freq &&
		    !evsel->attr.precise_ip && !evsel->attr.branch_sample_type &&
		    ring_size < FIRST_BURST * sample_size(sampling))
			evsel__use_clock(evsel);
}

void rates__set(struct sampling *sampling, size_t ring_size, struct feedback *feedback)
{
	struct evlist *lists[] = { &sampling->events, &sampling->inputs, &sampling->made_up };
	uint64_t frequency = sampling->frequency;

	if (!frequency)
		frequency = default_frequency(sampling, ring_size, feedback);
	array__for_each(list, lists)
		vec__for_each(evsel, &(*list)->events)
			set_rate(sampling, evsel, frequency);
	limit_frequencies(&sampling->events, feedback);
	avoid_burst(sampling, ring_size);
}
