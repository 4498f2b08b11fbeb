/*
 * Samples on their way into a profile's tables. Those tables outgrow the CPU's caches, so a sample
 * counted alone spends its time waiting for memory. In a batch, the waits overlap.
 */
#pragma once

#include "util/profile/profile.h"

/* A sample in the terms of a profile. */
struct profile_sample {
	uint32_t event, task, values;
	uint32_t sum_event; /* another that it counts for, as waits do for wall-time; 0 for none */
	uint64_t time; /* when it was taken, or when its duration ended */
	struct weight weight;
	/* Innermost first; just the sampled address without PROFILE_STACKS. */
	const struct frame *frames;
	const uint64_t *addresses; /* as the process saw each frame */
	uint32_t depth;
	struct sample_context *context; /* its record, for what a profile does not keep */
};

struct pending_sample {
	struct tally tally; /* its key has no stack until the batch is counted */
	uint32_t depth; /* how many of the batch's frames are its own */
	uint32_t sum_event;
	bool stays_apart; /* it is a long duration, and shares its tally with no other */
};

/* Start with `{ .profile = ... }`. */
struct batch {
	struct profile *profile;
	VEC(struct pending_sample) samples;
	struct u64_vec times; /* with PROFILE_SAMPLES */
	VEC(struct frame) frames; /* of each sample in turn */

	struct u32_vec handles; /* of @frames, once they are counted */
	VEC(struct interned) stacks;
	struct u32_vec stack_handles;
};

/* Adds @sample to the batch, and to its event's total. Returns whether the batch is full. */
bool batch__add(struct batch *batch, const struct profile_sample *sample);

/* The handle of an equal frame, which is added if need be. */
uint32_t profile__frame(struct profile *profile, const struct frame *frame);

/* Enters the samples in the profile's frames, stacks and tallies. */
void batch__count(struct batch *batch);

void batch__clear(struct batch *batch);
void batch__deinit(struct batch *batch);
