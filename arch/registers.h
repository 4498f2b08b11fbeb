/* An architecture's integer registers, and how its calls use them. Numbers are DWARF's. */
#pragma once

#include "arch/effect.h"

enum {
	ARCH_MAX_REGISTERS = 33,
	ARCH_LONGEST_CALL = 7, /* without prefixes */
	ARCH_NO_REGISTER = UINT8_MAX,
};

struct arch_register {
	const char *name; /* as the kernel's probes spell it, without the % */
	uint8_t sample_bit; /* in perf_event_attr's sample_regs_user */
};

/* The code that signal handlers return to, where it has no CFI to say what it is. */
struct arch_sigreturn {
	uint8_t code[9];
	uint8_t code_size;
	uint16_t registers_at; /* from the stack pointer to the interrupted registers */
	const uint8_t *order; /* their numbers; NULL if they count up from 0 */
};

struct arch_registers {
	const struct arch_register *by_number;
	const struct arch_register
		*unnumbered; /* others that can be sampled, up to a { 0 }; or NULL */
	uint8_t count;
	uint8_t pc, sp, fp;
	uint8_t first_argument; /* of a system call */
	uint8_t link; /* where a call leaves the return address; ARCH_NO_REGISTER if it pushes it */
	uint64_t callee_saved; /* a bit for each number */
	uint64_t code_address_mask; /* the other bits of a return address may hold a signature */
	uint8_t call_size; /* of a direct call */
	/* Fails unless @code, the @call_size bytes at @address, is a direct call. */
	bool (*call_target)(const uint8_t *code, uint64_t address, uint64_t *target);
	/*
	 * Whether the bytes at @code look like an instruction that calls @target or takes its
	 * address. It is quick enough to try on every byte. NULL where @effect is.
	 */
	bool (*reference)(const uint8_t *code, size_t size, uint64_t address, uint64_t *target);
	/* Whether the @size bytes at @code are one call of any kind. */
	bool (*is_call)(const uint8_t *code, size_t size);
	/* Fails unless an instruction starts @code. NULL where we have no decoder. */
	bool (*effect)(const uint8_t *code, size_t size, uint64_t address, struct effect *effect);
	/* Of the one that starts @code; 0 if it is none. */
	size_t (*instruction_length)(const uint8_t *code, size_t size);
	const struct arch_sigreturn *sigreturn; /* or NULL */
	uint16_t compat_elf_machine; /* of the 32-bit processes that we can unwind, or 0 */
};

/* The sample_regs_user that unwinding needs. It serves 32-bit processes too. */
static inline uint64_t arch_registers__sample_mask(const struct arch_registers *registers)
{
	uint64_t mask = 0;

	for (size_t number = 0; number < registers->count; number++)
		mask |= UINT64_C(1) << registers->by_number[number].sample_bit;
	return mask;
}

/* The name of the register that has @bit in a mask of sampled ones; or NULL. */
static inline const char *arch_registers__sampled_as(const struct arch_registers *registers,
						     unsigned int bit)
{
	for (size_t number = 0; number < registers->count; number++)
		if (registers->by_number[number].sample_bit == bit)
			return registers->by_number[number].name;
	for (const struct arch_register *other = registers->unnumbered; other && other->name;
	     other++)
		if (other->sample_bit == bit)
			return other->name;
	return NULL;
}
