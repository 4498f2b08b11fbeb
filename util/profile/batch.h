/*
 * Samples on their way into a profile's tables. Those tables outgrow the CPU's caches, so a sample
 * counted alone spends its time waiting for memory. In a batch, the waits overlap.
 */
#pragma once

#include "util/profile/tally-cache.h"

/* A sample in the terms of a profile. */
struct profile_sample {
	uint32_t event, task, values;
	uint32_t sum_event; /* another that it counts for, as waits do for wall-time; 0 for none */
	uint64_t time; /* when it was taken, or when its duration ended */
	struct weight weight;
	/* Innermost first; just the sampled address without PROFILE_STACKS. */
	const struct frame *frames;
	const uint64_t *addresses; /* as the process saw each frame */
	uint32_t depth; /* 0 while its stack is put off; see deferred.h */
	struct sample_context *context; /* its record, for what a profile does not keep */
};

struct pending_sample {
	struct tally tally; /* its key has no stack until the batch is counted */
	uint64_t time; /* of its moment */
	uint32_t first_frame, depth; /* its part of the batch's handles */
	uint32_t sum_event;
	bool stays_apart; /* it is a long duration, and a moment by itself */
};

/* Enough for about a third of a millisecond, which makes the threads' taking of turns cheap. */
enum { BATCH_SAMPLES = 1 << 12 };

/* Start with `{ .profile = ... }`. */
struct batch {
	struct profile *profile;
	struct tally_cache *cache; /* or NULL; its owner flushes it, and it serves no times */
	VEC(struct pending_sample) samples;
	struct u64_vec times; /* with PROFILE_SAMPLES */
	VEC(struct frame) frames; /* of each sample in turn */

	struct u32_vec handles; /* of @frames, and then of those that were put off */
	struct u32_vec packed; /* room for @stacks */
	VEC(struct sought_stack) stacks;
	uint32_t stack_count; /* in the profile, once these had been entered */
};

/* Adds @sample to the batch, and to its event's total. Returns whether the batch is full. */
bool batch__add(struct batch *batch, const struct profile_sample *sample);

/* Sets the time of @pending's moment, for a sample or a duration that ends at @end. */
void profile__place_in_time(struct profile *profile, struct pending_sample *pending, uint64_t end);

/* The handle of an equal frame, which is added if need be. */
uint32_t profile__frame(struct profile *profile, const struct frame *frame);

/* The same for many. */
void profile__frames(struct profile *profile, const struct frame *frames, size_t count,
		     uint32_t *handles);

/* Enters the samples in the profile's frames, stacks and tallies. */
void batch__count(struct batch *batch);

/* The rest of that once the frames are entered. It may run beside their naming. */
void batch__count_stacks(struct batch *batch);

/* The single steps. Each touches one table of the profile, or none. */
void batch__reserve_handles(struct batch *batch); /* those of deferred stacks come after */
void batch__enter_frames(struct batch *batch);
void batch__pack_stacks(struct batch *batch);
void batch__enter_stacks(struct batch *batch);
void batch__add_to_cache(struct batch *batch); /* takes out the samples that it could add */
void batch__add_to_tallies(struct batch *batch);

void batch__clear(struct batch *batch);
void batch__deinit(struct batch *batch);
