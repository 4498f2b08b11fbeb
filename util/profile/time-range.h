/* The parts of a recording that `--time` selects. */
#pragma once

#include "util/data/header.h"

struct time_range {
	uint64_t start, end; /* inclusive */
};

struct time_ranges VEC_MEMBERS(struct time_range);

/*
 * Appends the ranges in @text: "START,STOP" in seconds, either of which may be empty, several with
 * blanks between them; or shares of @header's time, as in "10%-20%", "10%/2" and "10%/1,30%-40%".
 */
struct error *time_ranges__parse(struct time_ranges *ranges, const char *text,
				 const struct header *header);

/*
 * Narrows the stretch from @start to just before @end to its first part that lies within the
 * ranges. Returns false if it has none.
 */
bool time_ranges__clip(const struct time_ranges *ranges, uint64_t *start, uint64_t *end);

/* No ranges at all hold every time. */
static inline bool time_ranges__hold(const struct time_ranges *ranges, uint64_t time)
{
	vec__for_each(range, ranges)
		if (time >= range->start && time <= range->end)
			return true;
	return !ranges->len;
}
