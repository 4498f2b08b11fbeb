/* Keeps one copy of each inline chain, and of each name in it. Safe to use from several threads. */
#pragma once

#include "util/dwarf/srcline.h"

struct frame_store;

struct frame_store *frame_store__new(void);
void frame_store__free(struct frame_store *store);

/* The store's copy of @text. NULL stays NULL. */
const char *frame_store__string(struct frame_store *store, const char *text);

/* The store's copy of @declaration, whose strings are the store's. */
const struct declaration *frame_store__declaration(struct frame_store *store,
						   struct declaration declaration);

/* Makes @frames, whose strings are the store's, the answer to @query. */
void frame_store__answer(struct frame_store *store, struct srcline_query *query,
			 const struct source_frames *frames);
