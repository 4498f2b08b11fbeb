/* Keeps one copy of each inline chain, and of each name in it. Safe to use from several threads. */
#pragma once

#include "util/dwarf/srcline.h"

struct source_frames VEC_MEMBERS(struct source_frame);

struct frame_store;

struct frame_store *frame_store__new(void);
void frame_store__free(struct frame_store *store);

/* The store's copy of @text. NULL stays NULL. */
const char *frame_store__string(struct frame_store *store, const char *text);

/* Makes @frames, whose strings are the store's, the answer to @query. */
void frame_store__answer(struct frame_store *store, struct srcline_query *query,
			 const struct source_frames *frames);

/* Appends a frame whose padding is zero, as the store needs: it compares bytes. */
static inline void source_frames__add(struct source_frames *frames, const char *function,
				      const char *file, uint32_t line)
{
	struct source_frame *frame = vec__extend(frames, 1);

	frame->function = function;
	frame->file = file;
	frame->line = line;
}
