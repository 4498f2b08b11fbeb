/*
 * When a profile's tallies got their weight. A long recording has a common tally in hundreds of
 * slices of time, so moments far outnumber tallies. They are packed, and can only be read in order.
 */
#pragma once

#include "util/base/strbuf.h"
#include "util/profile/metric.h"

/*
 * What one tally got in one slice of time, and when that slice began. A duration that is longer
 * than a slice is a moment by itself, with its own start. Either way, durations are taken to lie
 * from @time to @time + @longest.
 */
struct moment {
	uint32_t tally;
	uint64_t time;
	struct weight weight;
	uint64_t longest; /* of its samples, if they are durations; else 0 */
};

enum { MOMENT_FIELDS = 6 };

/* Zeroed, it is empty. */
struct moments {
	struct strbuf packed;
	uint64_t last_fields[MOMENT_FIELDS];
	VEC(struct moment) open; /* those of the latest slice, which may still grow */
	struct u32_vec places; /* by tally: its index in @open, if the moment there is its own */
};

/* Adds @moment to its tally's in the same slice. Slices are to come one after another. */
void moments__add(struct moments *moments, const struct moment *moment);

/* Adds @moment, which stays by itself. */
void moments__add_apart(struct moments *moments, const struct moment *moment);

void moments__deinit(struct moments *moments);

/* A place among the moments. Start with `{ .moments = ... }`. */
struct moment_cursor {
	const struct moments *moments;
	size_t packed_at, open_at;
	uint64_t fields[MOMENT_FIELDS];
	struct moment moment;
};

/* Sets the cursor's moment to the next. Fails at the end. */
bool moment_cursor__next(struct moment_cursor *cursor);

/* @each points to each moment of @all in turn. */
#define moments__for_each(each, all)                                               \
	for (struct moment_cursor cursor_ = { .moments = (all) }; cursor_.moments; \
	     cursor_.moments = NULL)                                               \
		for (const struct moment *each = &cursor_.moment; moment_cursor__next(&cursor_);)
