#include "util/record/rings.h"

#include <errno.h>

#include "util/record/rates.h"

#define KB(count) ((size_t)(count) << 10)
#define MB(count) ((size_t)(count) << 20)

/* The sizes that we choose from by ourselves. */
#define SMALL_SAMPLE_RING KB(512)
#define LARGE_SAMPLE_RING MB(32)
#define ALL_SAMPLE_RINGS MB(512)
#define SMALL_TRACKING_RING KB(32)
#define LARGE_TRACKING_RING MB(1)
#define SMALL_SWITCH_RING KB(128)
#define LARGE_SWITCH_RING MB(2)

enum { WAKEUPS_PER_LAP = 4, SMALL_RING_FACTOR = 8 };

static void ring_list__deinit(struct ring_list *list)
{
	vec__for_each(ring, list)
		ring__deinit(ring);
	vec__free(list);
}

static struct error *ring_list__open(struct ring_list *list, const struct u32_vec *cpus,
				     size_t size, bool wake_at_once)
{
	ring_list__deinit(list);
	vec__for_each(cpu, cpus)
		TRY(ring__open(vec__extend(list, 1), (int)*cpu, size,
			       wake_at_once ? 1 : size / WAKEUPS_PER_LAP));
	return NULL;
}

/* Whether @error says that a smaller ring may do. If so, it is freed. */
static bool wants_less(struct error *error)
{
	if (!error || error__code(error) != ENOMEM)
		return false;
	error__free(error);
	return true;
}

/* A ring that holds only a few samples cannot wait until a part of it is full. */
static bool holds_few_samples(const struct sampling *sampling, size_t size)
{
	return size <= SMALL_RING_FACTOR * rates__least_ring_size(sampling);
}

static struct error *open_both(struct rings *rings, const struct sampling *sampling,
			       const struct u32_vec *sampled, const struct u32_vec *tracked,
			       size_t sample_ring_size)
{
	size_t size = LARGE_TRACKING_RING, least = MAX(SMALL_TRACKING_RING, (size_t)getpagesize());
	struct error *error;

	ring_list__deinit(&rings->tracking);
	TRY(ring_list__open(&rings->samples, sampled, sample_ring_size,
			    holds_few_samples(sampling, sample_ring_size)));
	do {
		error = ring_list__open(&rings->tracking, tracked, size, true);
		size /= 2;
	} while (size >= least && wants_less(error));
	return error;
}

/* They come last, as switches can share the samples' rings. */
static void open_switch_rings(struct rings *rings, const struct u32_vec *cpus)
{
	for (size_t size = LARGE_SWITCH_RING; size >= SMALL_SWITCH_RING; size /= 2)
		if (succeeded(ring_list__open(&rings->switches, cpus, size, false)))
			return;
	ring_list__deinit(&rings->switches);
}

static size_t preferred_size(const struct sampling *sampling, size_t cpu_count)
{
	size_t wanted = rates__ample_ring_size(sampling), size = SMALL_SAMPLE_RING;

	while (size < MIN(wanted, LARGE_SAMPLE_RING) && 2 * size * cpu_count <= ALL_SAMPLE_RINGS)
		size *= 2;
	return size;
}

/* The budget is shared with the user's other profilers, so only trying tells what is left. */
struct error *rings__open(struct rings *rings, const struct sampling *sampling,
			  const struct target *target)
{
	SCOPED(event_scope) struct event_scope sampled = { 0 }, tracked = { 0 };
	size_t least = MAX(rates__least_ring_size(sampling), (size_t)getpagesize());
	struct error *error;

	target__scope(target, TARGET_SAMPLE, &sampled);
	target__scope(target, TARGET_TRACK, &tracked);

	size_t size = sampling->ring_size ?: preferred_size(sampling, sampled.cpus.len);

	if (size < least)
		return error__new(
			"-m: samples with this much stack need a buffer of %zu KB or more",
			roundup(least, KB(1)) / KB(1));
	do {
		error = open_both(rings, sampling, &sampled.cpus, &tracked.cpus, size);
		size /= 2;
	} while (!sampling->ring_size && size >= least && wants_less(error));
	if (!error && sampling->stages_need_switches)
		open_switch_rings(rings, &sampled.cpus);
	if (error && error__code(error) == ENOMEM)
		return error__advise(error, "%sraise 'ulimit -l' or kernel.perf_event_mlock_kb",
				     sampling->ring_size ? "lower -m, or " : "");
	return error;
}

void rings__deinit(struct rings *rings)
{
	ring_list__deinit(&rings->samples);
	ring_list__deinit(&rings->tracking);
	ring_list__deinit(&rings->switches);
}

static struct error *attach(const struct ring_list *list, const struct event_handle *handle)
{
	vec__for_each(ring, list)
		if (ring->cpu == handle->cpu)
			return ring__attach(ring, handle);
	return error__new("it counts on CPU %d, which -C leaves out", handle->cpu);
}

struct error *ring_list__attach(const struct ring_list *list, const struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events)
		vec__for_each(handle, &evsel->handles)
			TRY(error__wrap(attach(list, handle), "%s", evsel->name));
	return NULL;
}
