/* Turns a sample's addresses into frames. */
#pragma once

#include "util/profile/language-frames.h"
#include "util/profile/sample-context.h"

/* Start with the first two members. */
struct stack_reader {
	const struct sample_context *context;
	struct language_frames language;

	VEC(struct frame) frames;
	struct u64_vec addresses;
	VEC(bool) sampled_dsos;
};

/* Sets the frames of @sample to those of the context's record. They last until the next call. */
void stack_reader__read(struct stack_reader *reader, struct profile_sample *sample);

/* Makes the source of the context's branch the only frame of @sample, and returns its target. */
struct frame stack_reader__read_branch(struct stack_reader *reader, struct profile_sample *sample);

void stack_reader__deinit(struct stack_reader *reader);
