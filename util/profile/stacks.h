/*
 * The distinct stacks of a profile, each a list of frames' handles. They are the bulk of a large
 * profile, so each gives its handles only as many bytes as the largest of them needs.
 */
#pragma once

#include "util/base/hash.h"
#include "util/base/strbuf.h"

struct stack {
	const char *bytes; /* innermost first; a whole word can be read at each handle */
	uint32_t depth; /* at least 1 */
	uint32_t width; /* of a handle, in bytes */
};

/* Borrows @frames. */
static inline struct stack stack__of(const uint32_t *frames, uint32_t depth)
{
	return (struct stack){ (const char *)frames, depth, sizeof(*frames) };
}

static inline uint32_t packed_handle(const char *bytes, uint32_t width)
{
	uint32_t word;

	_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");
	memcpy(&word, bytes, sizeof(word));
	return word & UINT32_MAX >> (32 - 8 * width);
}

/* Frames are numbered from the innermost. */
static inline uint32_t stack__frame(struct stack stack, uint32_t number)
{
	return packed_handle(stack.bytes + (size_t)number * stack.width, stack.width);
}

struct stack_place {
	uint64_t start : 40, depth : 21, width : 3;
};

/* A zeroed table is empty. */
struct stack_table {
	struct strbuf bytes;
	VEC(struct stack_place) places; /* by handle */
	struct hash_index index;
};

static inline uint32_t stack_table__count(const struct stack_table *table)
{
	return table->places.len;
}

/* Valid until a stack is added. */
static inline struct stack stack_table__at(const struct stack_table *table, uint32_t handle)
{
	struct stack_place place = table->places.items[handle];

	return (struct stack){ table->bytes.items + place.start, place.depth, place.width };
}

/* Adds a stack that is known to be new, and that stack_table__add() will never be asked for. */
void stack_table__append(struct stack_table *table, struct stack stack);

/* A stack that is to be looked up. */
struct sought_stack {
	struct stack stack;
	uint32_t hash;
	uint32_t handle; /* the answer */
};

/* Packs @frames into @room, which is as large as they are, and may be the same. */
struct sought_stack stack__pack(const uint32_t *frames, uint32_t depth, uint32_t *room);

/* Finds an equal stack for each, or adds one. Many at once are several times faster. */
void stack_table__add(struct stack_table *table, struct sought_stack *sought, size_t count);

void stack_table__deinit(struct stack_table *table);
