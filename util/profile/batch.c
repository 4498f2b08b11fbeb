/* Each loop asks the cache for a later entry's slot, and for a nearer one's item behind its slot.
 */
#include "util/profile/batch.h"

enum {
	MOST_SAMPLES = 1 << 13,
	MOST_FRAMES = 1 << 15,
	SLICES_WANTED = 256,
};

/* The recording's length is not known in advance, so slices grow with the time gone by. */
static inline void follow_time(struct profile *profile, uint64_t time)
{
	if (unlikely(!profile->first_time || time < profile->first_time))
		profile->first_time = time;
	profile->last_time = MAX(profile->last_time, time);
	if (!(profile->detail & PROFILE_TIMES) ||
	    time - profile->slice_start < profile->slice_length)
		return;
	while ((time - profile->first_time) / (2 * SLICES_WANTED) > profile->slice_length)
		profile->slice_length *= 2;
	profile->slice_start = time;
}

bool batch__add(struct batch *batch, const struct profile_sample *sample)
{
	struct profile *profile = batch->profile;
	struct tally_key key = {
		.event = sample->event,
		.task = sample->task,
		.stack = sample->depth,
		.cpu = profile->detail & PROFILE_CPUS ? sample->record->cpu : RECORD_UNKNOWN,
		.trace = sample->trace ?
				 intern_table__add_string(&profile->strings, sample->trace) :
				 NO_HANDLE,
	};

	follow_time(profile, sample->record->time);
	weight__add(&profile->events.items[key.event].total, &sample->weight);
	vec__push(&batch->samples, (struct tally){ key, profile->slice_start, sample->weight });
	if (profile->detail & PROFILE_SAMPLES)
		vec__push(&batch->times, sample->record->time);
	for (uint32_t i = 0; i < sample->depth; i++)
		vec__push(&batch->frames, sample->frames[i]);
	return batch->samples.len >= MOST_SAMPLES || batch->frames.len >= MOST_FRAMES;
}

static inline uint64_t frame__hash(const struct frame *frame)
{
	return hash__mix(frame->offset, (uint64_t)frame->dso << 33 ^ frame->is_return);
}

static inline uint32_t find_frame(struct profile *profile, const struct frame *frame)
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
			  (struct interned){ frames, sample->key.stack * sizeof(*frames) });
		frames += sample->key.stack;
	}
	intern_table__add_all(&batch->profile->stacks, batch->stacks.items, count,
			      vec__extend(&batch->stack_handles, count));
	for (size_t i = 0; i < count; i++)
		batch->samples.items[i].key.stack = batch->stack_handles.items[i];
}

/* Without callers, each frame is one stack, so the two can share their handles. */
static void make_lone_stacks(struct batch *batch)
{
	struct intern_table *stacks = &batch->profile->stacks;

	for (uint32_t frame = stacks->items.len; frame < batch->profile->frames.len; frame++)
		intern_table__add(stacks, &frame, sizeof(frame));
	for (size_t i = 0; i < batch->samples.len; i++)
		batch->samples.items[i].key.stack = batch->handles.items[i];
}

static inline uint64_t tally_key__hash(const struct tally_key *key)
{
	return hash__mix((uint64_t)key->stack << 32 | key->task,
			 (uint64_t)(key->cpu ^ key->trace << 10) << 8 | key->event);
}

static inline struct tally *find_tally(struct profile *profile, const struct tally *sample)
{
	uint64_t hash = tally_key__hash(&sample->key);

	/* Samples come in order, so the tallies of an earlier slice need never be found again. */
	if (unlikely(profile->tallies.len && vec__last(&profile->tallies)->time != sample->time))
		hash_index__deinit(&profile->tally_index);
	hash_index__for_each(slot, &profile->tally_index, hash)
		if (!memcmp(&profile->tallies.items[slot->handle].key, &sample->key,
			    sizeof(sample->key)))
			return &profile->tallies.items[slot->handle];
	hash_index__add(&profile->tally_index, hash, profile->tallies.len);
	vec__push(&profile->tallies, (struct tally){ .key = sample->key, .time = sample->time });
	return vec__last(&profile->tallies);
}

static void add_to_tallies(struct batch *batch)
{
	struct profile *profile = batch->profile;
	const struct tally *samples = batch->samples.items;

	for (size_t i = 0, count = batch->samples.len; i < count; i++) {
		if (i + SLOTS_AHEAD < count && profile->tallies.len) {
			const struct tally *soon =
				profile->tallies.items +
				hash_index__guess(&profile->tally_index,
						  tally_key__hash(&samples[i + ITEMS_AHEAD].key));

			hash_index__prefetch(&profile->tally_index,
					     tally_key__hash(&samples[i + SLOTS_AHEAD].key));
			__builtin_prefetch(&soon->key);
			__builtin_prefetch(&soon->weight.latency);
		}

		struct tally *tally = find_tally(profile, &samples[i]);

		weight__add(&tally->weight, &samples[i].weight);
		if (batch->times.len)
			vec__push(&profile->log,
				  (struct logged_sample){ batch->times.items[i],
							  samples[i].weight.period,
							  tally - profile->tallies.items });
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
