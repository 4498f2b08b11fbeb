/*
 * One thread's own sums for the tallies that it has met lately. Most samples fall on a few tallies,
 * and threads that wrote to those by turns would spend their time handing cache lines over.
 */
#pragma once

#include "util/profile/profile.h"

struct cached_tally {
	struct tally sum; /* what the profile's tally still lacks */
	uint32_t handle;
	bool is_used;
};

enum { TALLY_CACHE_SLOTS = 1 << 14 };

struct tally_cache {
	struct cached_tally slots[TALLY_CACHE_SLOTS];
};

/* Stacks are numbered as they are met, so the common ones have slots to themselves. */
static inline struct cached_tally *tally_cache__slot(struct tally_cache *cache,
						     const struct tally_key *key)
{
	uint32_t rest = (key->task + (key->values << 12) + (key->event << 24)) * 0x9e3779b1;

	return &cache->slots[(key->stack + (rest >> 19)) % TALLY_CACHE_SLOTS];
}

/* Fails unless the cache holds the tally of @sample. */
static inline bool tally_cache__add(struct tally_cache *cache, const struct tally *sample)
{
	struct cached_tally *slot = tally_cache__slot(cache, &sample->key);

	if (!slot->is_used || !tally__is_same(&slot->sum, sample))
		return false;
	tally__add(&slot->sum, sample);
	return true;
}

static inline void cached_tally__flush(struct cached_tally *slot, struct profile *profile)
{
	const struct weight *owed = &slot->sum.weight;

	if (!(owed->samples | owed->period | owed->second))
		return;
	tally__add(&profile->tallies.items[slot->handle], &slot->sum);
	slot->sum.weight = (struct weight){ 0 };
}

/* From now on, holds the tally @handle, to which @sample has been added. */
static inline void tally_cache__admit(struct tally_cache *cache, struct profile *profile,
				      const struct tally *sample, uint32_t handle)
{
	struct cached_tally *slot = tally_cache__slot(cache, &sample->key);

	cached_tally__flush(slot, profile);
	*slot = (struct cached_tally){ { .key = sample->key }, handle, true };
}

static inline void tally_cache__flush(struct tally_cache *cache, struct profile *profile)
{
	array__for_each(slot, cache->slots)
		cached_tally__flush(slot, profile);
}
