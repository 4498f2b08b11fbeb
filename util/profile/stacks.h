/* The distinct stacks of a profile, each a list of frames' handles. A zeroed table is empty. */
#pragma once

#include "util/base/hash.h"

struct stack {
	const uint32_t *frames; /* innermost first */
	uint32_t depth; /* at least 1 */
};

struct stack_table {
	struct u32_vec frames; /* of each stack in turn */
	VEC(size_t) ends; /* by handle */
	struct hash_index index;
};

static inline uint32_t stack_table__count(const struct stack_table *table)
{
	return table->ends.len;
}

/* Valid until a stack is added. */
static inline struct stack stack_table__at(const struct stack_table *table, uint32_t handle)
{
	size_t start = handle ? table->ends.items[handle - 1] : 0;

	return (struct stack){ table->frames.items + start, table->ends.items[handle] - start };
}

/* Adds a stack that is known to be new, and that stack_table__add() will never be asked for. */
static inline void stack_table__append(struct stack_table *table, struct stack stack)
{
	vec__append(&table->frames, stack.frames, stack.depth);
	vec__push(&table->ends, table->frames.len);
}

/* A stack that is to be looked up. */
struct sought_stack {
	struct stack stack;
	uint32_t hash;
	uint32_t handle; /* the answer */
};

static inline struct sought_stack stack__seek(struct stack stack)
{
	size_t size = stack.depth * sizeof(*stack.frames);

	return (struct sought_stack){ stack, hash__bytes(stack.frames, size), NO_HANDLE };
}

/* Finds an equal stack for each, or adds one. Many at once are several times faster. */
void stack_table__add(struct stack_table *table, struct sought_stack *sought, size_t count);

void stack_table__deinit(struct stack_table *table);
