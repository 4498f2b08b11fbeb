#include "util/profile/stacks.h"

static inline size_t size_of(struct stack stack)
{
	return (size_t)stack.depth * stack.width;
}

struct sought_stack stack__pack(const uint32_t *frames, uint32_t depth, uint32_t *room)
{
	uint32_t bits = 0;

	for (uint32_t i = 0; i < depth; i++)
		bits |= frames[i];

	struct stack stack = { (const char *)room, depth, bits >> 24 ? 4 : bits >> 16 ? 3 : 2 };

	for (size_t i = 0; i < depth; i++) {
		uint32_t handle = frames[i];

		memcpy((char *)room + i * stack.width, &handle, sizeof(handle));
	}
	return (struct sought_stack){ stack, hash__bytes(room, size_of(stack)), NO_HANDLE };
}

void stack_table__append(struct stack_table *table, struct stack stack)
{
	vec__push(&table->places,
		  (struct stack_place){ table->bytes.len, stack.depth, stack.width });
	vec__reserve(&table->bytes, table->bytes.len + size_of(stack) + sizeof(uint32_t));
	vec__append(&table->bytes, stack.bytes, size_of(stack));
}

static inline uint32_t find_or_add(struct stack_table *table, struct stack stack, uint32_t hash)
{
	hash_index__for_each(slot, &table->index, hash) {
		struct stack known = stack_table__at(table, slot->handle);

		if (known.depth == stack.depth && known.width == stack.width &&
		    !memcmp(known.bytes, stack.bytes, size_of(stack)))
			return slot->handle;
	}
	hash_index__add(&table->index, hash, table->places.len);
	stack_table__append(table, stack);
	return table->places.len - 1;
}

/*
 * A lookup waits for memory three times over: for its slot, for its place, and for the frames.
 * Unless this is inlined, gcc takes it for a function with no effect, and drops the call.
 */
static ALWAYS_INLINE void prefetch(const struct stack_table *table,
				   const struct sought_stack *sought)
{
	const struct hash_index *index = &table->index;
	struct stack next = stack_table__at(table,
					    hash_index__guess(index, sought[ITEMS_AHEAD / 2].hash));

	hash_index__prefetch(index, sought[SLOTS_AHEAD].hash);
	__builtin_prefetch(
		&table->places.items[hash_index__guess(index, sought[ITEMS_AHEAD].hash)]);
	__builtin_prefetch(next.bytes);
	__builtin_prefetch(next.bytes + size_of(next) - 1);
}

void stack_table__add(struct stack_table *table, struct sought_stack *sought, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i + SLOTS_AHEAD < count && table->places.len)
			prefetch(table, &sought[i]);
		sought[i].handle = find_or_add(table, sought[i].stack, sought[i].hash);
	}
}

void stack_table__deinit(struct stack_table *table)
{
	strbuf__deinit(&table->bytes);
	vec__free(&table->places);
	hash_index__deinit(&table->index);
}
