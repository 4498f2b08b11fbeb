/*
 * Samples on their way into a profile's tables. Those tables outgrow the CPU's caches, so a sample
 * counted alone spends its time waiting for memory. In a batch, the waits overlap.
 */
#pragma once

#include "util/profile/profile.h"

/* A sample in the terms of a profile. */
struct profile_sample {
	const struct record *record;
	uint32_t event, task;
	struct weight weight;
	/* Innermost first; just the sampled address without PROFILE_STACKS. */
	const struct frame *frames;
	const uint64_t *addresses; /* as the process saw each frame */
	uint32_t depth;
	const char *trace; /* a tracepoint's fields, with PROFILE_TRACES; else NULL */
};

/* Start with `{ .profile = ... }`. */
struct batch {
	struct profile *profile;
	VEC(struct tally) samples; /* until they are counted, a key's stack is a depth */
	struct u64_vec times; /* with PROFILE_SAMPLES */
	VEC(struct frame) frames;

	struct u32_vec handles; /* of @frames, once they are counted */
	VEC(struct interned) stacks;
	struct u32_vec stack_handles;
};

/* Adds @sample to the batch, and to its event's total. Returns whether the batch is full. */
bool batch__add(struct batch *batch, const struct profile_sample *sample);

/* Enters the samples in the profile's frames, stacks and tallies. */
void batch__count(struct batch *batch);

void batch__clear(struct batch *batch);
void batch__deinit(struct batch *batch);
