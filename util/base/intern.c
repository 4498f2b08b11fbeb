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

uint32_t intern_table__add(struct intern_table *table, const void *bytes, size_t size)
{
	uint64_t hash = hash__bytes(bytes, size);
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

void intern_table__deinit(struct intern_table *table)
{
	vec__free(&table->items);
	hash_index__deinit(&table->index);
	arena__deinit(&table->arena);
}
