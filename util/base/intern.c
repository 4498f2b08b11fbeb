#include "util/base/intern.h"

static inline uint32_t find(const struct intern_table *table, uint64_t hash, const void *bytes,
			    size_t size)
{
	hash_index__for_each(slot, &table->index, hash) {
		const struct interned *item = &table->items.items[slot->handle];

		if (item->size == size && (!size || !memcmp(item->bytes, bytes, size)))
			return slot->handle;
	}
	return NO_HANDLE;
}

uint32_t intern_table__find(const struct intern_table *table, const void *bytes, size_t size)
{
	return find(table, hash__bytes(bytes, size), bytes, size);
}

static inline uint32_t add(struct intern_table *table, uint64_t hash, const void *bytes,
			   size_t size)
{
	uint32_t handle = find(table, hash, bytes, size);

	if (handle != NO_HANDLE)
		return handle;

	void *copy = arena__alloc(&table->arena, size + 1);

	if (size)
		memcpy(copy, bytes, size);
	hash_index__add(&table->index, hash, table->items.len);
	vec__push(&table->items, (struct interned){ .bytes = copy, .size = size });
	return table->items.len - 1;
}

uint32_t intern_table__add(struct intern_table *table, const void *bytes, size_t size)
{
	return add(table, hash__bytes(bytes, size), bytes, size);
}

/* @handles holds each key's hash until its turn; an index never uses more of one than that. */
void intern_table__add_all(struct intern_table *table, const struct interned *keys, size_t count,
			   uint32_t *handles)
{
	const struct hash_index *index = &table->index;

	for (size_t i = 0; i < count; i++)
		handles[i] = hash__bytes(keys[i].bytes, keys[i].size);
	for (size_t i = 0; i < count; i++) {
		const struct interned *items = table->items.items;

		if (i + SLOTS_AHEAD < count && items) {
			hash_index__prefetch(index, handles[i + SLOTS_AHEAD]);
			__builtin_prefetch(
				&items[hash_index__guess(index, handles[i + ITEMS_AHEAD])]);
			__builtin_prefetch(
				items[hash_index__guess(index, handles[i + ITEMS_AHEAD / 2])]
					.bytes);
		}
		handles[i] = add(table, handles[i], keys[i].bytes, keys[i].size);
	}
}

void intern_table__deinit(struct intern_table *table)
{
	vec__free(&table->items);
	hash_index__deinit(&table->index);
	arena__deinit(&table->arena);
}
