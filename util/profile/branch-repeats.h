/*
 * Each sample has dozens of branches, and nearly all of them have been seen before. Where a profile
 * keeps no times, a branch that is met again is only counted here, and given out later as one
 * sample that weighs as much as all its repeats.
 */
#pragma once

#include "util/data/branch.h"
#include "util/profile/profile.h"

/* All that a branch's frames and attributes follow from. It has no padding. */
struct branch_key {
	struct perf_branch_entry entry;
	uint64_t maps; /* their version */
	uint32_t task, event;
};

struct repeated_branch {
	struct branch_key key;
	struct frame source;
	uint32_t values;
	uint32_t owed; /* repeats that have not been given out */
};

enum { BRANCH_REPEAT_SLOTS = 1 << 18 };

/* A cache, in which a new branch takes the slot of an old one. It starts zeroed. */
struct branch_repeats {
	struct repeated_branch slots[BRANCH_REPEAT_SLOTS];
	size_t drained; /* how many slots have been emptied after the last record */
};

static inline struct repeated_branch *branch_repeats__slot(struct branch_repeats *repeats,
							   const struct branch_key *key)
{
	uint64_t words[3];

	memcpy(words, &key->entry, sizeof(words));
	return &repeats->slots[hash__mix(hash__pair(words[0], words[1]),
					 words[2] ^ (uint64_t)key->task << 32) %
			       BRANCH_REPEAT_SLOTS];
}

/* Fails unless @slot holds @key, and has room to count it. */
static inline bool repeated_branch__count(struct repeated_branch *slot,
					  const struct branch_key *key)
{
	if (memcmp(&slot->key, key, sizeof(*key)) || slot->owed == UINT32_MAX)
		return false;
	slot->owed++;
	return true;
}
