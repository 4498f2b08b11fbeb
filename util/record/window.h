/*
 * The recent past of a recording, in memory. It is a queue of segments, each one generation of the
 * sampler, so each starts by describing the processes that then ran. The oldest can thus be
 * dropped, and what is left is still a whole recording.
 */
#pragma once

#include "util/data/writer.h"

struct window_limits {
	uint64_t size; /* in bytes */
	uint64_t duration; /* in nanoseconds; or 0 */
};

struct window;

/* @cache holds the segments' copies of JIT files, which go when they do; or it is NULL. */
struct window *window__new(struct window_limits limits, const char *cache);
void window__free(struct window *window);

/* All three are about the newest segment, whose generation has @header. */
void window__add(struct window *window, const struct header *header, const struct record *record);
void window__add_file(struct window *window, const struct recorded_file *file);
void window__end_segment(struct window *window, const struct header *header);

/* Whether the newest segment has had its share of the limits. */
bool window__segment_is_full(const struct window *window);

/*
 * Moves the ended segments to @writer, and makes its @header, which is that of the last, stand for
 * them all. Adds to @samples.
 */
struct error *window__write(struct window *window, struct writer *writer, struct header *header,
			    uint64_t *samples);
