/* Hash tables over append-only arrays. A zeroed table is empty. */
#pragma once

#include "util/base/vec.h"

/* The handle of nothing. */
#define NO_HANDLE UINT32_MAX

uint64_t hash__bytes(const void *bytes, size_t size);

/* Folds @word into @hash, which is 0 or a hash: any two with the same XOR give the same result. */
static inline uint64_t hash__mix(uint64_t hash, uint64_t word)
{
	__uint128_t product = (__uint128_t)(hash ^ word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash__pair(uint64_t first, uint64_t second)
{
	return hash__mix(hash__mix(0, first), second);
}

struct hash_slot {
	uint32_t tag; /* never 0 in a slot that is used */
	uint32_t handle;
};

/*
 * Finds 32-bit handles by hash. The items stay in the caller's array, so the caller compares:
 *
 *	hash_index__for_each(slot, &index, hash)
 *		if (equal(&items[slot->handle], key))
 *			return slot->handle;
 *	hash_index__add(&index, hash, new_handle);
 */
struct hash_index {
	struct hash_slot *slots;
	uint32_t mask;
	uint32_t count;
};

static inline uint32_t hash_index__tag(uint64_t hash)
{
	return (uint32_t)hash | UINT32_C(1) << 31;
}

/* The first slot from position @at on that holds @hash. */
static inline struct hash_slot *hash_index__probe(const struct hash_index *index, uint64_t hash,
						  uint64_t at)
{
	if (unlikely(!index->slots))
		return NULL;
	for (;; at++) {
		struct hash_slot *slot = &index->slots[at & index->mask];

		if (slot->tag == hash_index__tag(hash))
			return slot;
		if (!slot->tag)
			return NULL;
	}
}

#define hash_index__for_each(slot, index, hash)                                   \
	for (struct hash_slot *slot = hash_index__probe(index, hash, hash); slot; \
	     slot = hash_index__probe(index, hash, slot - (index)->slots + 1))

/*
 * A loop of lookups can hide their cache misses: it prefetches the slot for the key SLOTS_AHEAD of
 * the current one, and the item that it guesses for the key ITEMS_AHEAD.
 */
enum { SLOTS_AHEAD = 24, ITEMS_AHEAD = 12 };

static inline void hash_index__prefetch(const struct hash_index *index, uint64_t hash)
{
	if (likely(index->slots))
		__builtin_prefetch(&index->slots[hash & index->mask]);
}

/* The handle that a lookup would try first, or 0. */
static inline uint32_t hash_index__guess(const struct hash_index *index, uint64_t hash)
{
	if (unlikely(!index->slots))
		return 0;

	const struct hash_slot *slot = &index->slots[hash & index->mask];
	const struct hash_slot *next = &index->slots[(hash + 1) & index->mask];

	return (slot->tag == hash_index__tag(hash) ? slot : next)->handle;
}

void hash_index__add(struct hash_index *index, uint64_t hash, uint32_t handle);
void hash_index__deinit(struct hash_index *index);

struct u64_entry {
	uint64_t key;
	uint64_t value;
};

struct u64_entries VEC_MEMBERS(struct u64_entry);

/* Sorts by falling value, and otherwise keeps the order. In a map, no key can be found after. */
void u64_entries__rank(struct u64_entries *entries);

/* A map from one number to another. Entries are kept in the order of their insertion. */
struct u64_map {
	struct u64_entries entries;
	struct hash_index index;
};

/* The value under @key, or NULL. The pointer lasts until the next insertion. */
static inline uint64_t *u64_map__find(const struct u64_map *map, uint64_t key)
{
	uint64_t hash = hash__mix(0, key);

	hash_index__for_each(slot, &map->index, hash)
		if (map->entries.items[slot->handle].key == key)
			return &map->entries.items[slot->handle].value;
	return NULL;
}

/* The value under @key, which starts as 0. */
uint64_t *u64_map__at(struct u64_map *map, uint64_t key);

/* The value under @key, which starts as @first. */
uint64_t u64_map__get_or_add(struct u64_map *map, uint64_t key, uint64_t first);

/* Numbers keys from 0 in the order in which they are first seen. */
uint32_t u64_map__number(struct u64_map *map, uint64_t key);

void u64_map__deinit(struct u64_map *map);
