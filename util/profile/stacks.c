#include "util/profile/stacks.h"

static inline uint32_t find_or_add(struct stack_table *table, struct stack stack, uint32_t hash)
{
	hash_index__for_each(slot, &table->index, hash) {
		struct stack known = stack_table__at(table, slot->handle);

		if (known.depth == stack.depth &&
		    !memcmp(known.frames, stack.frames, stack.depth * sizeof(*stack.frames)))
			return slot->handle;
	}
	hash_index__add(&table->index, hash, table->ends.len);
	stack_table__append(table, stack);
	return table->ends.len - 1;
}

/* A lookup waits for memory three times over: for its slot, for the end, and for the frames. */
static ALWAYS_INLINE void prefetch(const struct stack_table *table,
				   const struct sought_stack *sought)
{
	const struct hash_index *index = &table->index;
	struct stack next = stack_table__at(table,
					    hash_index__guess(index, sought[ITEMS_AHEAD / 2].hash));

	hash_index__prefetch(index, sought[SLOTS_AHEAD].hash);
	__builtin_prefetch(&table->ends.items[hash_index__guess(index, sought[ITEMS_AHEAD].hash)]);
	__builtin_prefetch(next.frames);
	__builtin_prefetch(next.frames + next.depth - 1);
}

void stack_table__add(struct stack_table *table, struct sought_stack *sought, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i + SLOTS_AHEAD < count && table->ends.len)
			prefetch(table, &sought[i]);
		sought[i].handle = find_or_add(table, sought[i].stack, sought[i].hash);
	}
}

void stack_table__deinit(struct stack_table *table)
{
	vec__free(&table->frames);
	vec__free(&table->ends);
	hash_index__deinit(&table->index);
}
