/* Each loop prefetches a later entry's slot, and the item behind a nearer entry's slot. */
#include "util/profile/batch.h"

enum {
	MOST_FRAMES = 1 << 13,
	CACHED_TALLIES = 1 << 12, /* so few stay in the CPU's cache, and need no prefetching */
	SLICES_WANTED = 256,
};

/* The recording's length is not known in advance, so slices grow with the time gone by. */
static inline void find_slice(struct profile *profile, uint64_t time)
{
	if (time - profile->slice_start < profile->slice_length)
		return;
	while ((time - profile->first_time) / (2 * SLICES_WANTED) > profile->slice_length)
		profile->slice_length *= 2;
	profile->slice_start = time - time % profile->slice_length;
}

void profile__place_in_time(struct profile *profile, struct pending_sample *pending, uint64_t end)
{
	uint64_t duration = pending->tally.longest, start = end - MIN(duration, end);
	/* A duration that was cut to fit the selection can end before the current slice. */
	bool is_past = duration && end < profile->slice_start;

	profile__extend_time(profile, start, end);
	pending->time = 0;
	pending->stays_apart = false;
	if (!(profile->detail & PROFILE_TIMES))
		return;
	if (!is_past)
		find_slice(profile, end);
	pending->stays_apart = is_past || duration > profile->slice_length;
	pending->time = pending->stays_apart ? start :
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
	pending->first_frame = batch->frames.len;
	pending->depth = sample->depth;
	pending->sum_event = sample->sum_event;
	profile__place_in_time(profile, pending, sample->time);
	weight__add(&profile->events.items[sample->event].total, &sample->weight);
	if (sample->sum_event)
		weight__add(&profile->events.items[sample->sum_event].total, &sample->weight);
	if (profile->detail & PROFILE_SAMPLES)
		vec__push(&batch->times, sample->time);
	for (uint32_t i = 0; i < sample->depth; i++)
		*vec__add(&batch->frames) = sample->frames[i];
	return batch->samples.len >= BATCH_SAMPLES || batch->frames.len >= MOST_FRAMES;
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

void profile__frames(struct profile *profile, const struct frame *frames, size_t count,
		     uint32_t *handles)
{
	for (size_t i = 0; i < count; i++) {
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

void batch__reserve_handles(struct batch *batch)
{
	vec__extend(&batch->handles, batch->frames.len);
}

void batch__enter_frames(struct batch *batch)
{
	profile__frames(batch->profile, batch->frames.items, batch->frames.len,
			batch->handles.items);
}

void batch__pack_stacks(struct batch *batch)
{
	if (!(batch->profile->detail & PROFILE_STACKS))
		return;
	vec__reserve(&batch->packed, batch->handles.len);
	vec__for_each(sample, &batch->samples)
		*vec__add(&batch->stacks) = stack__pack(batch->handles.items + sample->first_frame,
							sample->depth,
							batch->packed.items + sample->first_frame);
}

/* Without callers, each frame is one stack, so the two can share their handles. */
static void enter_lone_stacks(struct batch *batch)
{
	struct stack_table *stacks = &batch->profile->stacks;

	vec__for_each(sample, &batch->samples) {
		sample->tally.key.stack = batch->handles.items[sample->first_frame];
		for (uint32_t frame = stack_table__count(stacks); frame <= sample->tally.key.stack;
		     frame++)
			stack_table__append(stacks, stack__of(&frame, 1));
	}
}

void batch__enter_stacks(struct batch *batch)
{
	if (!(batch->profile->detail & PROFILE_STACKS))
		enter_lone_stacks(batch);
	stack_table__add(&batch->profile->stacks, batch->stacks.items, batch->stacks.len);
	for (size_t i = 0; i < batch->stacks.len; i++)
		batch->samples.items[i].tally.key.stack = batch->stacks.items[i].handle;
	batch->stack_count = stack_table__count(&batch->profile->stacks);
}

static inline uint64_t tally_key__hash(const struct tally_key *key)
{
	return hash__mix((uint64_t)key->stack << 32 | key->task,
			 (uint64_t)key->values << 8 | key->event);
}

static uint32_t add_tally(struct profile *profile, const struct tally *sample)
{
	vec__push(&profile->tallies, (struct tally){ .key = sample->key });
	return profile->tallies.len - 1;
}

static uint32_t search_tally(struct profile *profile, const struct tally *sample)
{
	uint32_t *first = &profile->first_tallies.items[sample->key.stack];
	uint64_t hash = tally_key__hash(&sample->key);

	if (*first == NO_HANDLE) {
		*first = profile->tallies.len;
	} else {
		hash_index__for_each(slot, &profile->tally_index, hash)
			if (tally__is_same(&profile->tallies.items[slot->handle], sample))
				return slot->handle;
		hash_index__add(&profile->tally_index, hash, profile->tallies.len);
	}
	return add_tally(profile, sample);
}

static inline uint32_t tally_for(struct profile *profile, const struct pending_sample *pending)
{
	const struct tally *sample = &pending->tally;
	uint32_t first = profile->first_tallies.items[sample->key.stack];

	if (likely(first != NO_HANDLE && tally__is_same(&profile->tallies.items[first], sample)))
		return first;
	return search_tally(profile, sample);
}

void batch__add_to_cache(struct batch *batch)
{
	struct pending_sample *samples = batch->samples.items;
	size_t left = 0;

	for (size_t i = 0, count = batch->samples.len; i < count; i++) {
		if (i + ITEMS_AHEAD < count)
			__builtin_prefetch(tally_cache__slot(batch->cache,
							     &samples[i + ITEMS_AHEAD].tally.key));
		if (samples[i].sum_event || !tally_cache__add(batch->cache, &samples[i].tally))
			samples[left++] = samples[i];
	}
	batch->samples.len = left;
}

static ALWAYS_INLINE void add_to_tally(struct batch *batch, size_t index)
{
	struct profile *profile = batch->profile;
	const struct pending_sample *pending = &batch->samples.items[index];
	uint32_t tally = tally_for(profile, pending);

	tally__add(&profile->tallies.items[tally], &pending->tally);
	if (profile->detail & PROFILE_TIMES)
		(pending->stays_apart ? moments__add_apart : moments__add)(
			&profile->moments,
			&(struct moment){ tally, pending->time, pending->tally.weight,
					  pending->tally.longest });
	if (batch->cache && !pending->sum_event)
		tally_cache__admit(batch->cache, profile, &pending->tally, tally);
	if (batch->times.len)
		vec__push(&profile->log,
			  (struct logged_sample){ batch->times.items[index],
						  pending->tally.weight.period, tally });
}

static ALWAYS_INLINE void prefetch_tally(const struct profile *profile,
					 const struct pending_sample *pending)
{
	const struct tally_key *late = &pending[SLOTS_AHEAD].tally.key;
	const struct tally_key *soon = &pending[ITEMS_AHEAD].tally.key;
	const struct hash_index *index = &profile->tally_index;
	uint32_t first = profile->first_tallies.items[soon->stack];

	__builtin_prefetch(&profile->first_tallies.items[late->stack]);
	if (first == NO_HANDLE)
		return;
	__builtin_prefetch(&profile->tallies.items[first].key);
	__builtin_prefetch(&profile->tallies.items[first].longest);
	if (index->count < CACHED_TALLIES)
		return;

	const struct tally *other =
		&profile->tallies.items[hash_index__guess(index, tally_key__hash(soon))];

	hash_index__prefetch(index, tally_key__hash(late));
	__builtin_prefetch(&other->key);
	__builtin_prefetch(&other->longest);
}

void batch__add_to_tallies(struct batch *batch)
{
	struct profile *profile = batch->profile;
	struct pending_sample *samples = batch->samples.items;

	while (profile->first_tallies.len < batch->stack_count)
		vec__push(&profile->first_tallies, NO_HANDLE);
	for (size_t i = 0, count = batch->samples.len; i < count; i++) {
		if (i + SLOTS_AHEAD < count)
			prefetch_tally(profile, &samples[i]);
		add_to_tally(batch, i);
		if (unlikely(samples[i].sum_event)) {
			samples[i].tally.key.event = samples[i].sum_event;
			add_to_tally(batch, i);
		}
	}
}

void batch__count_stacks(struct batch *batch)
{
	batch__pack_stacks(batch);
	batch__enter_stacks(batch);
	batch__add_to_tallies(batch);
}

void batch__count(struct batch *batch)
{
	batch__reserve_handles(batch);
	batch__enter_frames(batch);
	batch__count_stacks(batch);
}

void batch__clear(struct batch *batch)
{
	batch->samples.len = batch->times.len = batch->frames.len = 0;
	batch->handles.len = batch->stacks.len = 0;
}

void batch__deinit(struct batch *batch)
{
	vec__free(&batch->samples);
	vec__free(&batch->times);
	vec__free(&batch->frames);
	vec__free(&batch->handles);
	vec__free(&batch->packed);
	vec__free(&batch->stacks);
}
