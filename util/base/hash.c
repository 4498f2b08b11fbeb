#include "util/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 16 };

uint64_t hash__bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.tag & index->mask;

	while (index->slots[at].tag)
		at = (at + 1) & index->mask;
	index->slots[at] = slot;
}

/* A tag holds the low bits of its hash, so growing needs neither the items nor their hashes. */
static void grow(struct hash_index *index)
{
	AUTO_FREE struct hash_slot *old = index->slots;
	size_t old_count = old ? (size_t)index->mask + 1 : 0;
	size_t count = MAX(old_count * 2, (size_t)FIRST_SLOT_COUNT);

	index->slots = mem__zalloc_table(count, sizeof(*index->slots));
	index->mask = count - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i].tag)
			place(index, old[i]);
}

void hash_index__add(struct hash_index *index, uint64_t hash, uint32_t handle)
{
	if (index->count >= index->mask / 2)
		grow(index);
	place(index, (struct hash_slot){ .tag = hash_index__tag(hash), .handle = handle });
	index->count++;
}

void hash_index__deinit(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}

uint32_t u64_map__number(struct u64_map *map, uint64_t key)
{
	uint64_t hash = hash__mix(0, key);

	hash_index__for_each(slot, &map->index, hash)
		if (map->entries.items[slot->handle].key == key)
			return slot->handle;
	hash_index__add(&map->index, hash, map->entries.len);
	vec__push(&map->entries, (struct u64_entry){ .key = key });
	return map->entries.len - 1;
}

uint64_t *u64_map__at(struct u64_map *map, uint64_t key)
{
	uint32_t number = u64_map__number(map, key);

	return &map->entries.items[number].value;
}

uint64_t u64_map__get_or_add(struct u64_map *map, uint64_t key, uint64_t first)
{
	size_t known = map->entries.len;
	uint64_t *value = u64_map__at(map, key);

	return map->entries.len > known ? *value = first : *value;
}

/*
 * A radix sort, as a table can have millions of rows. Each pass orders the entries by one byte of
 * their values, lowest byte first, and keeps the order of equals; so after the highest byte in
 * which any two differ, they are in order. The bytes are complemented, which puts large values
 * first.
 *
 * A pass counts the entries of each digit, and sums the counts so that next[digit] is where that
 * digit's entries start. It then deals the entries out to the spare array, and swaps the two.
 */
void u64_entries__rank(struct u64_entries *entries)
{
	enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
	AUTO_FREE struct u64_entry *spare = mem__resize(NULL, entries->len, sizeof(*spare));
	uint64_t varying = 0;

	vec__for_each(entry, entries)
		varying |= entry->value ^ entries->items->value;
	for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		struct u64_entry *sorted = spare;
		size_t next[DIGITS + 1] = { 0 };

		vec__for_each(entry, entries)
			next[(~entry->value >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		vec__for_each(entry, entries)
			sorted[next[(~entry->value >> shift) % DIGITS]++] = *entry;
		spare = entries->items;
		*entries = (struct u64_entries){ sorted, entries->len, entries->len };
	}
}

void u64_map__deinit(struct u64_map *map)
{
	vec__free(&map->entries);
	hash_index__deinit(&map->index);
}
