#include "util/profile/time-zoom.h"

/* Durations are cut at the edges. Any other moment is in or out as its start is. */
static bool clip(struct moment *moment, struct time_extent range)
{
	uint64_t start = MAX(moment->time, range.start);
	uint64_t end = MIN(moment->time + MAX(moment->longest, 1), range.end);

	if (start >= end)
		return false;
	if (end - start < moment->longest) {
		moment->weight = weight__part(&moment->weight, end - start, moment->longest);
		moment->longest = end - start;
	}
	return true;
}

struct tallies profile__tallies_within(const struct profile *profile, struct time_extent range)
{
	AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, profile->tallies.len); /* each plus 1 */
	struct tallies sums = { 0 };

	moments__for_each(whole, &profile->moments)
	{
		struct moment part = *whole;
		uint32_t *place = &places[part.tally];

		if (!clip(&part, range))
			continue;
		if (!*place) {
			vec__push(&sums,
				  (struct tally){ .key = profile->tallies.items[part.tally].key });
			*place = sums.len;
		}
		tally__add(&sums.items[*place - 1],
			   &(struct tally){ .weight = part.weight, .longest = part.longest });
	}
	return sums;
}
