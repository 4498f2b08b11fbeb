#include "util/profile/timeless.h"

struct merger {
	struct tallies sums;
	uint64_t time; /* of every sum: the start of the range, so that it is not clipped again */
	uint32_t *first; /* by stack: one more than the index of its first sum, or 0 */
	struct hash_index others; /* most stacks are of one task and one event, so these are few */
};

static bool has_key(const struct tally *tally, const struct tally_key *key)
{
	return !memcmp(&tally->key, key, sizeof(*key));
}

static struct tally *sum_for(struct merger *merger, const struct tally *tally)
{
	uint32_t *first = &merger->first[tally->key.stack];

	if (!*first) {
		*first = merger->sums.len + 1;
	} else if (has_key(&merger->sums.items[*first - 1], &tally->key)) {
		return &merger->sums.items[*first - 1];
	} else {
		uint64_t hash = hash__bytes(&tally->key, sizeof(tally->key));

		hash_index__for_each(slot, &merger->others, hash)
			if (has_key(&merger->sums.items[slot->handle], &tally->key))
				return &merger->sums.items[slot->handle];
		hash_index__add(&merger->others, hash, merger->sums.len);
	}
	vec__push(&merger->sums, (struct tally){ .key = tally->key, .time = merger->time });
	return vec__last(&merger->sums);
}

struct tallies profile__timeless_tallies(const struct profile *profile, const struct filter *filter)
{
	struct filter range = { .start_time = filter->start_time, .end_time = filter->end_time };
	struct merger merger = { .time = filter->start_time,
				 .first = NEW_ARRAY(uint32_t,
						    stack_table__count(&profile->stacks)) };

	vec__reserve(&merger.sums, stack_table__count(&profile->stacks));
	vec__for_each(tally, &profile->tallies) {
		if (!filter__passes_tally(&range, profile, tally))
			continue;

		struct tally part = tally->longest ? filter__clip(&range, *tally) : *tally;

		tally__add(sum_for(&merger, tally), &part);
	}
	free(merger.first);
	hash_index__deinit(&merger.others);
	return merger.sums;
}
