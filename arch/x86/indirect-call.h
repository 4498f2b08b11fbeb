/* How code refers to a slot of the global offset table. */
#pragma once

#include <string.h>

#include "util/base/compiler.h"

enum { X86_DISPLACEMENT_SIZE = 4, X86_INDIRECT_OPCODE_SIZE = 2 };

/* Where the bytes at @code lead, if they are a displacement that ends its instruction. */
static inline uint64_t x86__displacement_target(const uint8_t *code, uint64_t address)
{
	int32_t displacement;

	memcpy(&displacement, code, sizeof(displacement));
	return address + X86_DISPLACEMENT_SIZE + displacement;
}

/* Whether what comes before the displacement at @code makes it `call *` or `jmp *`. */
static inline bool x86__is_indirect_call(const uint8_t *code)
{
	return code[-2] == 0xff && (code[-1] == 0x15 || code[-1] == 0x25);
}
