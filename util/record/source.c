#include "util/record/source.h"

#include "util/base/clock.h"
#include "util/data/queue.h"
#include "util/record/latecomers.h"

/* So many records are given at once: enough to share among threads, and few for the CPU's cache. */
enum { LONGEST_RUN = 2048 };

enum { PREFETCH_DISTANCE = 8, WORDS_IN_A_LINE = 8, PREFETCHED_WORDS = 5 * WORDS_IN_A_LINE };

struct source {
	const struct target *target;
	struct evlist *events, *inputs; /* the sampling's */
	struct evlist switches; /* the event that reports context switches; or empty */
	struct evlist tracker;
	struct header header; /* all four lists, in this order */
	struct latecomers latecomers;
	struct rings rings;
	struct map_watcher *map_watcher;
	struct drain *drain;

	/* A batch's records are all released with the next one, so the queue points into two. */
	struct record_queue *queue;
	struct ring_batch *earlier, *later;
	bool within_batch, stopped, finished;
	VEC(struct record) records; /* that the caller has */
	uint64_t time, stop_time;

	struct source_totals totals;
	struct source_totals told; /* in RECORD_LOST records */
	bool lost_switches; /* may be among the losses that are not yet told */
	uint64_t dropped; /* the part of the lost samples that the kernel knows nothing of */
};

static const struct ring_list *rings_for(const struct source *source, const struct evlist *evlist)
{
	if (evlist == &source->switches && source->rings.switches.len)
		return &source->rings.switches;
	return evlist == &source->tracker ? &source->rings.tracking : &source->rings.samples;
}

static struct error *open_events(struct source *source, struct evlist *evlist,
				 enum target_purpose purpose, struct feedback *feedback)
{
	TRY(latecomers__open(&source->latecomers, evlist, source->target, purpose, feedback));
	vec__for_each(evsel, &evlist->events) {
		AUTO_VEC struct u64_vec ids = { 0 };

		vec__for_each(handle, &evsel->handles)
			vec__push(&ids, handle->id);
		header__add_event(&source->header, &evsel->attr, evsel->name, ids.items, ids.len);
	}
	return ring_list__attach(rings_for(source, evlist), evlist);
}

struct error *source__new(struct sampling *sampling, const struct target *target,
			  struct feedback *feedback, struct source **result)
{
	AUTO(source) struct source *source = NEW(struct source);

	source->target = target;
	source->events = &sampling->events;
	source->inputs = &sampling->inputs;
	TRY(rings__open(&source->rings, sampling, target));
	sampling__configure(sampling, target, source->rings.samples.items[0].size, feedback);
	if (sampling->switch_events || sampling->stages_need_switches)
		sampling__add_switch_watcher(sampling, target, &source->switches);
	sampling__add_tracker(sampling, target, &source->tracker);

	TRY(open_events(source, source->events, TARGET_SAMPLE, feedback));
	TRY(open_events(source, source->inputs, TARGET_SAMPLE, feedback));
	TRY(open_events(source, &source->switches, TARGET_SAMPLE, feedback));
	TRY(open_events(source, &source->tracker, TARGET_TRACK, feedback));
	source->queue = record_queue__new(&source->header);
	*result = TAKE(source);
	return NULL;
}

void source__free(struct source *source)
{
	if (!source)
		return;
	vec__free(&source->records);
	record_queue__free(source->queue);
	drain__recycle(source->drain, source->earlier);
	drain__recycle(source->drain, source->later);
	drain__free(source->drain);
	map_watcher__free(source->map_watcher);
	evlist__close(source->events);
	evlist__close(source->inputs);
	evlist__deinit(&source->switches);
	evlist__deinit(&source->tracker);
	latecomers__deinit(&source->latecomers);
	rings__deinit(&source->rings);
	header__deinit(&source->header);
	free(source);
}

struct error *source__start(struct source *source, mapping_listener *listener, void *context)
{
	TRY(map_watcher__start(&source->header, listener, context, &source->map_watcher));
	TRY(drain__start(&source->rings, &source->header, source->map_watcher, &source->drain));
	return NULL;
}

void source__enable(struct source *source)
{
	evlist__enable(&source->switches);
	evlist__enable(source->inputs);
	evlist__enable(source->events);
}

void source__pause(struct source *source)
{
	evlist__disable(source->events);
	/* The exec is past, so it will not enable them again. */
	vec__for_each(evsel, &source->events->events)
		evsel->attr.enable_on_exec = false;
}

void source__stop(struct source *source)
{
	evlist__disable(source->events);
	evlist__disable(source->inputs);
	evlist__disable(&source->switches);
	source->stop_time = clock__now();
	evlist__disable(&source->tracker);
	drain__stop(source->drain);
	source->stopped = true;
}

int source__fd(const struct source *source)
{
	return drain__fd(source->drain);
}

/*
 * Stack copies set samples pages apart, and another CPU wrote them. Decoding reads a sample's first
 * few lines, and its last word, which lies just before the next.
 */
static void prefetch_record(const struct ring_batch *batch, size_t index)
{
	if (index >= batch->starts.len)
		return;

	const uint64_t *start = &batch->words.items[batch->starts.items[index]];

	__builtin_prefetch(start - 1);
	for (size_t word = 0; word < PREFETCHED_WORDS; word += WORDS_IN_A_LINE)
		__builtin_prefetch(start + word, 0, 2);
}

static bool queue_batch(struct source *source)
{
	struct ring_batch *batch = drain__take(source->drain);

	if (!batch)
		return false;
	drain__recycle(source->drain, source->earlier);
	source->earlier = source->later;
	source->later = batch;
	for (size_t i = 0; i < batch->starts.len; i++) {
		prefetch_record(batch, i + PREFETCH_DISTANCE);
		record_queue__add_in_place(
			source->queue, (const void *)&batch->words.items[batch->starts.items[i]]);
	}
	record_queue__end_round(source->queue);
	source->dropped += batch->dropped;
	/* It is the earlier batch whose records are released now. */
	source->totals.lost_samples += source->earlier ? source->earlier->dropped : 0;
	return true;
}

static uint64_t losses_of(const struct evlist *evlist)
{
	struct event_count count;
	uint64_t lost = 0;

	vec__for_each(evsel, &evlist->events)
		vec__for_each(handle, &evsel->handles)
			if (succeeded(evsel__read(evsel, handle, &count)))
				lost += count.lost;
	return lost;
}

/* A ring tells of losses only ahead of a later record, so the last ones must be asked for. */
static void count_last_losses(struct source *source)
{
	struct source_totals *totals = &source->totals;
	uint64_t lost = losses_of(source->events) + losses_of(source->inputs) +
			losses_of(&source->switches) + source->dropped;

	source->lost_switches = lost > totals->lost_samples && losses_of(&source->switches);
	totals->lost_samples = MAX(totals->lost_samples, lost);
	totals->lost_tracking = MAX(totals->lost_tracking, losses_of(&source->tracker));
	totals->lacked_room = source->dropped;
	vec__for_each(ring, &source->rings.samples)
		totals->lacked_room |= ring->may_have_filled;
	vec__for_each(ring, &source->rings.switches)
		totals->lacked_room |= ring->may_have_filled;
}

/* A RECORD_LOST names one of the events that write to its ring. */
static void count_loss(struct source *source, const struct record *record)
{
	const struct perf_event_attr *attr = &source->header.events.items[record->event].attr;

	if (record->event == source->header.events.len - 1) {
		source->totals.lost_tracking += record->lost.count;
		return;
	}
	source->totals.lost_samples += record->lost.count;
	source->lost_switches |= attr->context_switch || !source->rings.switches.len;
}

/* Returns false for a record that only adds to the totals. */
static bool decode(struct source *source, const struct perf_event_header *bytes,
		   struct record *record)
{
	if (!succeeded(record__parse(record, &source->header, bytes))) {
		source->totals.lost_samples++;
		return false;
	}
	/* A child forked just as the events were disabled goes on, with no tracker to name it. */
	if (source->stopped && record->kind == RECORD_SAMPLE && record->time > source->stop_time)
		return false;
	if (latecomers__is_repeat(&source->latecomers, record))
		return false;
	source->time = MAX(source->time, record->time);
	source->totals.throttles += bytes->type == PERF_RECORD_THROTTLE;
	if (record->kind == RECORD_LOST)
		count_loss(source, record);
	if (record->kind == RECORD_SAMPLE && record->event >= source->events->events.len)
		record->event += FIRST_INPUT_EVENT - source->events->events.len;
	return record->kind != RECORD_LOST && record->kind != RECORD_OTHER;
}

/* Adds a RECORD_LOST for the part of @total that is not yet @told, if there is any. */
static void tell_losses(struct source *source, uint64_t total, uint64_t *told, bool tracking)
{
	if (likely(total == *told))
		return;
	vec__push(&source->records,
		  (struct record){ .kind = RECORD_LOST,
				   .time = source->time,
				   .lost = { total - *told, tracking, source->lost_switches } });
	source->lost_switches = false;
	*told = total;
}

/* Fails if no record is released. */
static bool decode_released(struct source *source)
{
	const struct source_totals *totals = &source->totals;
	const struct perf_event_header *bytes;

	source->records.len = 0;
	do {
		tell_losses(source, totals->lost_samples, &source->told.lost_samples, false);
		tell_losses(source, totals->lost_tracking, &source->told.lost_tracking, true);
		vec__reserve(&source->records, source->records.len + 1);
		bytes = record_queue__pop(source->queue);
		if (bytes && decode(source, bytes, &source->records.items[source->records.len]))
			source->records.len++;
	} while (bytes && source->records.len < LONGEST_RUN);
	return source->records.len;
}

static void decode_after_stop(struct source *source)
{
	while (!decode_released(source) && queue_batch(source))
		;
	if (source->records.len || source->finished)
		return;
	record_queue__release(source->queue, UINT64_MAX);
	if (decode_released(source))
		return;
	source->finished = true;
	source->time = MAX(source->time, source->stop_time);
	count_last_losses(source);
	decode_released(source);
}

size_t source__next(struct source *source, struct record **records)
{
	source->records.len = 0;
	if (source->stopped)
		decode_after_stop(source);
	else if (source->within_batch || queue_batch(source))
		source->within_batch = decode_released(source);
	*records = source->records.items;
	return source->records.len;
}

uint64_t source__time(const struct source *source)
{
	return MAX(source->time, source->earlier ? source->earlier->time : 0);
}

const struct source_totals *source__totals(const struct source *source)
{
	return &source->totals;
}
