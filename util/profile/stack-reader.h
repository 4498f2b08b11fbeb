/* Turns a sample's addresses into frames. */
#pragma once

#include "util/profile/chain.h"
#include "util/profile/language-frames.h"
#include "util/profile/sample-context.h"

/* By id, whether a dso has been met in a stack. */
struct sampled_dsos VEC_MEMBERS(bool);

/* The frame of @link, which at @time lay in @map, or in none. Has that dso's symbols read ahead. */
struct frame sampled_dsos__frame(struct sampled_dsos *sampled, const struct map *map,
				 struct chain_link link, uint64_t time);

/* Start with the first two members. */
struct stack_reader {
	const struct sample_context *context;
	struct language_frames language;

	VEC(struct frame) frames;
	struct u64_vec addresses;
	struct sampled_dsos sampled_dsos;
};

/* Sets the frames of @sample to those of the context's record. They last until the next call. */
void stack_reader__read(struct stack_reader *reader, struct profile_sample *sample);

/* Makes the source of the context's branch the only frame of @sample, and returns its target. */
struct frame stack_reader__read_branch(struct stack_reader *reader, struct profile_sample *sample);

void stack_reader__deinit(struct stack_reader *reader);
