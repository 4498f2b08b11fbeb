/* Puts the frames of a language such as Python among a sample's native ones. */
#pragma once

#include "util/profile/batch.h"

/* Start with the first two members. They must outlive it. */
struct language_frames {
	struct dsos *dsos;
	const struct language_table *table;

	VEC(struct map) functions; /* by index in @table; a dso is NULL until it is first needed */
	VEC(struct frame) frames;
	struct u64_vec addresses;
};

/*
 * Applies @count @edits to @sample, whose stack must be whole. The new frames last until the next
 * call. The address of one that is a language's is its line.
 */
void language_frames__apply(struct language_frames *language, const uint64_t *edits, size_t count,
			    struct profile_sample *sample);

void language_frames__deinit(struct language_frames *language);
