/*
 * Takes the place of util/record/drain.c, to show the recorder a larger machine than the one that
 * it runs on. The recording that REPLAY names, made with --call-graph dwarf, is dealt out to 64
 * CPUs that are sampled at 4 kHz. All after the rings is the recorder's own code:
 *
 *	REPLAY=copied.data build/tests/replay/profiler record -g -e cpu-clock -o unwound.data true
 *
 * Batches come as fast as they are taken. There are two laps, and a line of JSON tells what each
 * cost: the first starts with no unwind rule known, and the second with all.
 */
#include "util/record/drain.h"

#include <inttypes.h>
#include <sys/eventfd.h>

#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/data/reader.h"

enum {
	CPUS = 64,
	FREQUENCY = 4000,
	LAPS = 2,
	/* A ring of 8 MB wakes the drain when it holds this many samples. */
	SAMPLES_PER_PASS = 32,
	/* Beyond any pid, so that no living process is taken for a recorded one. */
	PID_OFFSET = 1 << 22,
};

/* In nanoseconds. */
struct cost {
	uint64_t wall, cpu;
};

struct lap {
	uint64_t samples;
	struct cost recorder;
	struct cost shared; /* the part that threads can share */
	uint64_t copying; /* the time of what the real drain does too */
};

static struct lap lap;

struct drain {
	const struct header *header;
	struct reader *reader;
	int never_ready;
	bool stopped, lap_ended;
	int laps_done;
	uint64_t samples;
	struct u64_vec rings[CPUS + 1]; /* the last is for all but samples */
	struct ring_batch batches[3]; /* used in turn, as the recorder holds two */
	size_t batch_count;
	struct cost handed_over;
};

static struct cost cost__so_far(void)
{
	return (struct cost){ clock__now(), clock__read(CLOCK_PROCESS_CPUTIME_ID) };
}

static void cost__add_since(struct cost *total, struct cost start)
{
	struct cost now = cost__so_far();

	total->wall += now.wall - start.wall;
	total->cpu += now.cpu - start.cpu;
}

/* The linker sends calls through here, so that the work that threads can share is timed. */
typeof(pool__run) real_pool_run __asm__("__real_pool__run");
typeof(pool__run) timed_pool_run __asm__("__wrap_pool__run");

void timed_pool_run(struct pool *pool, size_t threads, size_t count,
		    void (*job)(void *context, size_t index), void *context)
{
	struct cost start = cost__so_far();

	real_pool_run(pool, threads, count, job, context);
	cost__add_since(&lap.shared, start);
}

struct error *drain__start(UNUSED struct rings *rings, const struct header *header,
			   UNUSED struct map_watcher *map_watcher, struct drain **result)
{
	AUTO(drain) struct drain *drain = NEW(struct drain);

	drain->header = header;
	drain->never_ready = eventfd(0, EFD_CLOEXEC);
	TRY(reader__open(getenv("REPLAY") ?: "perf.data", NULL, &drain->reader));
	*result = TAKE(drain);
	return NULL;
}

void drain__stop(struct drain *drain)
{
	drain->stopped = true;
}

void drain__free(struct drain *drain)
{
	if (!drain)
		return;
	array__for_each(ring, drain->rings)
		vec__free(ring);
	array__for_each(batch, drain->batches) {
		vec__free(&batch->words);
		vec__free(&batch->starts);
	}
	reader__free(drain->reader);
	cleanup__close(&drain->never_ready);
	free(drain);
}

int drain__fd(const struct drain *drain)
{
	return drain->never_ready;
}

/* Other records lie between the same two samples as before, and equal times keep their order. */
static void deal(struct drain *drain, struct record record)
{
	bool is_sample = record.kind == RECORD_SAMPLE;
	struct u64_vec *ring = &drain->rings[is_sample ? drain->samples % CPUS : CPUS];
	union record_buffer *room;

	drain->samples += is_sample;
	lap.samples += is_sample;
	record.time = NSEC_PER_SEC + drain->samples * NSEC_PER_SEC / CPUS / FREQUENCY + !is_sample;
	record.pid += PID_OFFSET;
	record.tid += PID_OFFSET;
	if (record.kind == RECORD_FORK || record.kind == RECORD_EXIT) {
		record.fork.parent_pid += PID_OFFSET;
		record.fork.parent_tid += PID_OFFSET;
	}
	record.event = is_sample ? 0 : drain->header->events.len - 1;
	record.id = 0;

	vec__reserve(ring, ring->len + ARRAY_SIZE(room->words));
	room = (union record_buffer *)(ring->items + ring->len);

	uint64_t start = clock__now();

	record__compose(&record, drain->header, room);
	lap.copying += clock__now() - start;
	ring->len += room->header.size / sizeof(uint64_t);
}

static bool is_of_a_process(const struct record *record)
{
	if (record->kind == RECORD_MAPPING)
		return record->cpumode == PERF_RECORD_MISC_USER;
	return record->kind == RECORD_SAMPLE || record->kind == RECORD_COMM ||
	       record->kind == RECORD_FORK || record->kind == RECORD_EXIT;
}

static void fill_rings(struct drain *drain)
{
	uint64_t end = drain->samples + (uint64_t)CPUS * SAMPLES_PER_PASS;
	const struct record *record;

	while (drain->samples < end && !drain->lap_ended) {
		drain->lap_ended = !succeeded(reader__next(drain->reader, &record)) || !record;
		if (!drain->lap_ended && is_of_a_process(record))
			deal(drain, *record);
	}
}

static void empty_ring(struct u64_vec *ring, struct ring_batch *batch)
{
	for (size_t at = 0; at < ring->len;) {
		vec__push(&batch->starts, batch->words.len + at);
		at += ((const struct perf_event_header *)&ring->items[at])->size / sizeof(uint64_t);
	}
	vec__append(&batch->words, ring->items, ring->len);
	ring->len = 0;
}

static struct ring_batch *next_batch(struct drain *drain)
{
	struct ring_batch *batch =
		&drain->batches[drain->batch_count++ % ARRAY_SIZE(drain->batches)];

	batch->words.len = batch->starts.len = 0;
	fill_rings(drain);
	array__for_each(ring, drain->rings)
		empty_ring(ring, batch);
	return batch;
}

static void end_lap(struct drain *drain)
{
	AUTO(reader) struct reader *old = drain->reader;

	printf("{\"samples\": %" PRIu64 ", \"wall\": %" PRIu64 ", \"cpu\": %" PRIu64
	       ", \"shared\": %" PRIu64 ", \"copying\": %" PRIu64 "}\n",
	       lap.samples, lap.recorder.wall, lap.recorder.cpu, lap.shared.cpu, lap.copying);
	lap = (struct lap){ 0 };
	drain->laps_done++;
	drain->lap_ended = false;
	if (!succeeded(reader__reopen(old, &drain->reader)))
		abort();
}

/* Only once the command has ended: the recorder then takes one batch after another. */
struct ring_batch *drain__take(struct drain *drain)
{
	if (!drain->stopped || drain->laps_done == LAPS)
		return NULL;
	if (drain->batch_count)
		cost__add_since(&lap.recorder, drain->handed_over);
	if (drain->lap_ended)
		end_lap(drain);

	struct ring_batch *batch = drain->laps_done == LAPS ? NULL : next_batch(drain);

	drain->handed_over = cost__so_far();
	return batch;
}

void drain__recycle(UNUSED struct drain *drain, UNUSED struct ring_batch *batch)
{
}
