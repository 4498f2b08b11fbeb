/* What unwinding works on: one frame's registers, and the sample's copy of the stack. */
#pragma once

#include <string.h>

#include "arch/registers.h"

struct stack_copy {
	const uint8_t *bytes;
	uint64_t start; /* the sampled stack pointer */
	uint64_t size;
	uint8_t word_size;
};

struct register_set {
	uint64_t registers[ARCH_MAX_REGISTERS]; /* by DWARF number */
	uint64_t known; /* a bit for each register that has a value */
};

/* Fails outside the copy. */
static inline bool stack_copy__read(const struct stack_copy *stack, uint64_t address,
				    uint64_t *word)
{
	uint64_t offset = address - stack->start;
	uint32_t half;

	if (unlikely(offset >= stack->size || stack->size - offset < stack->word_size))
		return false;
	if (likely(stack->word_size == sizeof(*word))) {
		memcpy(word, stack->bytes + offset, sizeof(*word));
	} else {
		memcpy(&half, stack->bytes + offset, sizeof(half));
		*word = half;
	}
	return true;
}

static inline uint64_t register_bit(unsigned number)
{
	return UINT64_C(1) << number;
}

static inline bool register_set__get(const struct register_set *frame, uint64_t number,
				     uint64_t *value)
{
	if (number >= ARCH_MAX_REGISTERS || !(frame->known & register_bit(number)))
		return false;
	*value = frame->registers[number];
	return true;
}

static inline void register_set__put(struct register_set *frame, unsigned number, uint64_t value)
{
	frame->registers[number] = value;
	frame->known |= register_bit(number);
}
