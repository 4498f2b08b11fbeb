/* Each loop prefetches a later entry's slot, and the item behind a nearer entry's slot. */
#include "util/profile/batch.h"

enum {
	/* A full batch stays within the second-level cache. */
	MOST_SAMPLES = 1 << 10,
	MOST_FRAMES = 1 << 12,
	SLICES_WANTED = 256,
};

static inline void extend_time(struct profile *profile, uint64_t start, uint64_t end)
{
	if (unlikely(!profile->first_time || start < profile->first_time))
		profile->first_time = start;
	profile->last_time = MAX(profile->last_time, end);
}

/* The recording's length is not known in advance, so slices grow with the time gone by. */
static inline void find_slice(struct profile *profile, uint64_t time)
{
	if (time - profile->slice_start < profile->slice_length)
		return;
	while ((time - profile->first_time) / (2 * SLICES_WANTED) > profile->slice_length)
		profile->slice_length *= 2;
	profile->slice_start = time - time % profile->slice_length;
}

static inline void place_in_time(struct profile *profile, struct pending_sample *pending,
				 uint64_t end)
{
	uint64_t duration = pending->tally.longest, start = end - MIN(duration, end);
	/* A duration that was cut to fit the selection can end before the current slice. */
	bool is_past = duration && end < profile->slice_start;

	extend_time(profile, start, end);
	pending->tally.time = 0;
	pending->stays_apart = false;
	if (!(profile->detail & PROFILE_TIMES))
		return;
	if (!is_past)
		find_slice(profile, end);
	pending->stays_apart = is_past || duration > profile->slice_length;
	pending->tally.time = pending->stays_apart ? start :
						     MAX(profile->slice_start, profile->first_time);
}

bool batch__add(struct batch *batch, const struct profile_sample *sample)
{
	struct profile *profile = batch->profile;
	struct pending_sample *pending = vec__add(&batch->samples);
	bool is_duration = profile->events.items[sample->event].metric->is_duration;

	pending->tally.key.event = sample->event;
	pending->tally.key.task = sample->task;
	pending->tally.key.values = sample->values;
	pending->tally.weight = sample->weight;
	pending->tally.longest = is_duration ? sample->weight.period : 0;
	pending->depth = sample->depth;
	pending->sum_event = sample->sum_event;
	place_in_time(profile, pending, sample->time);
	weight__add(&profile->events.items[sample->event].total, &sample->weight);
	if (sample->sum_event)
		weight__add(&profile->events.items[sample->sum_event].total, &sample->weight);
	if (profile->detail & PROFILE_SAMPLES)
		vec__push(&batch->times, sample->time);
	for (uint32_t i = 0; i < sample->depth; i++)
		*vec__add(&batch->frames) = sample->frames[i];
	return batch->samples.len >= MOST_SAMPLES || batch->frames.len >= MOST_FRAMES;
}

static inline uint64_t frame__hash(const struct frame *frame)
{
	return hash__mix(frame->offset, (uint64_t)frame->dso << 33 ^ frame->is_return);
}

static ALWAYS_INLINE uint32_t find_frame(struct profile *profile, const struct frame *frame)
{
	uint64_t hash = frame__hash(frame);

	hash_index__for_each(slot, &profile->frame_index, hash)
		if (!memcmp(&profile->frames.items[slot->handle], frame, sizeof(*frame)))
			return slot->handle;
	if (frame__is_truncation(frame))
		return FRAME_TRUNCATED;
	hash_index__add(&profile->frame_index, hash, profile->frames.len);
	vec__push(&profile->frames, *frame);
	return profile->frames.len - 1;
}

uint32_t profile__frame(struct profile *profile, const struct frame *frame)
{
	return find_frame(profile, frame);
}

static void find_frames(struct batch *batch)
{
	struct profile *profile = batch->profile;
	const struct frame *frames = batch->frames.items;
	uint32_t *handles = vec__extend(&batch->handles, batch->frames.len);

	for (size_t i = 0, count = batch->frames.len; i < count; i++) {
		if (i + SLOTS_AHEAD < count) {
			hash_index__prefetch(&profile->frame_index,
					     frame__hash(&frames[i + SLOTS_AHEAD]));
			__builtin_prefetch(
				profile->frames.items +
				hash_index__guess(&profile->frame_index,
						  frame__hash(&frames[i + ITEMS_AHEAD])));
		}
		handles[i] = find_frame(profile, &frames[i]);
	}
}

static void find_stacks(struct batch *batch)
{
	const uint32_t *frames = batch->handles.items;
	size_t count = batch->samples.len;

	vec__for_each(sample, &batch->samples) {
		vec__push(&batch->stacks,
			  (struct interned){ frames, sample->depth * sizeof(*frames) });
		frames += sample->depth;
	}
	intern_table__add_all(&batch->profile->stacks, batch->stacks.items, count,
			      vec__extend(&batch->stack_handles, count));
	for (size_t i = 0; i < count; i++)
		batch->samples.items[i].tally.key.stack = batch->stack_handles.items[i];
}

/* Without callers, each frame is one stack, so the two can share their handles. */
static void make_lone_stacks(struct batch *batch)
{
	struct intern_table *stacks = &batch->profile->stacks;

	for (uint32_t frame = stacks->items.len; frame < batch->profile->frames.len; frame++)
		intern_table__add(stacks, &frame, sizeof(frame));
	for (size_t i = 0; i < batch->samples.len; i++)
		batch->samples.items[i].tally.key.stack = batch->handles.items[i];
}

static inline uint64_t tally_key__hash(const struct tally_key *key)
{
	return hash__mix((uint64_t)key->stack << 32 | key->task,
			 (uint64_t)key->values << 8 | key->event);
}

static inline bool is_same(const struct tally *a, const struct tally *b)
{
	return a->time == b->time && !memcmp(&a->key, &b->key, sizeof(a->key));
}

static uint32_t add_tally(struct profile *profile, const struct tally *sample)
{
	vec__push(&profile->tallies, (struct tally){ .key = sample->key, .time = sample->time });
	return profile->tallies.len - 1;
}

/* Samples come in order, so the tallies of an earlier slice need never be found again. */
static uint32_t search_tally(struct profile *profile, const struct tally *sample)
{
	uint32_t *first = &profile->first_tallies.items[sample->key.stack];
	uint64_t hash = tally_key__hash(&sample->key);

	if (profile->indexed_time != sample->time)
		hash_index__deinit(&profile->tally_index);
	profile->indexed_time = sample->time;
	if (*first == NO_HANDLE || profile->tallies.items[*first].time != sample->time) {
		*first = profile->tallies.len;
	} else {
		hash_index__for_each(slot, &profile->tally_index, hash)
			if (is_same(&profile->tallies.items[slot->handle], sample))
				return slot->handle;
		hash_index__add(&profile->tally_index, hash, profile->tallies.len);
	}
	return add_tally(profile, sample);
}

static inline uint32_t tally_for(struct profile *profile, const struct pending_sample *pending)
{
	const struct tally *sample = &pending->tally;
	uint32_t first = profile->first_tallies.items[sample->key.stack];

	if (unlikely(pending->stays_apart))
		return add_tally(profile, sample);
	if (likely(first != NO_HANDLE && is_same(&profile->tallies.items[first], sample)))
		return first;
	return search_tally(profile, sample);
}

static ALWAYS_INLINE void add_to_tally(struct batch *batch, size_t index)
{
	struct profile *profile = batch->profile;
	const struct pending_sample *pending = &batch->samples.items[index];
	uint32_t tally = tally_for(profile, pending);

	tally__add(&profile->tallies.items[tally], &pending->tally);
	if (batch->times.len)
		vec__push(&profile->log,
			  (struct logged_sample){ batch->times.items[index],
						  pending->tally.weight.period, tally });
}

static void add_to_tallies(struct batch *batch)
{
	struct profile *profile = batch->profile;
	struct pending_sample *samples = batch->samples.items;

	while (profile->first_tallies.len < profile->stacks.items.len)
		vec__push(&profile->first_tallies, NO_HANDLE);
	for (size_t i = 0, count = batch->samples.len; i < count; i++) {
		if (i + SLOTS_AHEAD < count) {
			const uint32_t *firsts = profile->first_tallies.items;
			uint32_t soon = firsts[samples[i + ITEMS_AHEAD].tally.key.stack];

			__builtin_prefetch(&firsts[samples[i + SLOTS_AHEAD].tally.key.stack]);
			if (soon != NO_HANDLE) {
				__builtin_prefetch(&profile->tallies.items[soon].key);
				__builtin_prefetch(&profile->tallies.items[soon].longest);
			}
		}

		add_to_tally(batch, i);
		if (unlikely(samples[i].sum_event)) {
			samples[i].tally.key.event = samples[i].sum_event;
			add_to_tally(batch, i);
		}
	}
}

void batch__count(struct batch *batch)
{
	find_frames(batch);
	if (batch->profile->detail & PROFILE_STACKS)
		find_stacks(batch);
	else
		make_lone_stacks(batch);
	add_to_tallies(batch);
}

void batch__clear(struct batch *batch)
{
	batch->samples.len = batch->times.len = batch->frames.len = 0;
	batch->handles.len = batch->stacks.len = batch->stack_handles.len = 0;
}

void batch__deinit(struct batch *batch)
{
	vec__free(&batch->samples);
	vec__free(&batch->times);
	vec__free(&batch->frames);
	vec__free(&batch->handles);
	vec__free(&batch->stacks);
	vec__free(&batch->stack_handles);
}
