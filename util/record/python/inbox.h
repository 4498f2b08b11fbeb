/* Holds the stacks that were read until their samples come, and knows the code that they name. */
#pragma once

#include "util/data/language.h"
#include "util/record/python/code.h"

/* The code objects that were sent under one salt. */
struct python_codes {
	struct u64_map by_key;
	struct arena arena;
	size_t size;
};

/* Start with @functions, and change it whenever the table moves. */
struct python_inbox {
	struct language_table *functions;
	/*
	 * A program may compile new code for ever. When @codes has grown large, the salt changes,
	 * so that what is still in use is sent again, and the table before is dropped.
	 */
	uint64_t salt;
	struct python_codes codes, older_codes;

	VEC(struct python_stack *) stacks; /* by time */
	size_t stack_bytes;
	struct python_stack *given; /* or NULL */
};

/* Takes a python_stack or a python_code of @size bytes. Others are passed over. */
void python_inbox__receive(struct python_inbox *inbox, const void *message, size_t size);

/*
 * The same for a message that thread @tid wrote itself, which is not trusted. A stack is for that
 * thread's next made-up sample, whose stage takes it from @given.
 */
void python_inbox__give(struct python_inbox *inbox, uint32_t tid, const void *message, size_t size);

/* The stack that was read for the sample of @tid at @time; or NULL. */
const struct python_stack *python_inbox__stack_at(const struct python_inbox *inbox, uint32_t tid,
						  uint64_t time);

/* The last stack of @tid that was read before @time; or NULL. */
const struct python_stack *python_inbox__stack_before(const struct python_inbox *inbox,
						      uint32_t tid, uint64_t time);

/* NULL if it never came. */
const struct python_known_code *python_inbox__code(const struct python_inbox *inbox, uint64_t key);

/* Drops the stacks that no sample after @time can want. */
void python_inbox__expire(struct python_inbox *inbox, uint64_t time);

void python_inbox__deinit(struct python_inbox *inbox);
