/* What the agent needs to know about x86-64. */
#pragma once

#include <elf.h>

#include "arch/x86/agent/layout.h"
#include "util/base/compiler.h"

enum {
	MACHINE_PAGE_SIZE = 4096,
	MACHINE_GENERAL_REGISTERS = 16,
	MACHINE_PLT_RELOCATION = R_X86_64_JUMP_SLOT,
	/* From a thunk's start to where its hook returns. */
	MACHINE_THUNK_CALL_SIZE = 6,
};

/*
 * The program's registers as they will be when a hook has returned, by DWARF number. At a
 * function's return, those that a callee must preserve are left out, as no result is in them.
 */
struct registers {
	uintptr_t general[MACHINE_GENERAL_REGISTERS];
	uintptr_t site; /* where the hook returns to */
};

static inline uintptr_t registers__stack(const struct registers *registers)
{
	return registers->general[7];
}

static inline uintptr_t registers__frame_pointer(const struct registers *registers)
{
	return registers->general[6];
}

static inline uintptr_t registers__first_argument(const struct registers *registers)
{
	return registers->general[5];
}

/* Where an integer argument is, counting from 0, in a hook that comes before the prologue. */
static inline uintptr_t *registers__argument(struct registers *registers, unsigned int number)
{
	static const uint8_t numbers[] = { 5, 4, 1, 2, 8, 9 };

	if (number < ARRAY_SIZE(numbers))
		return &registers->general[numbers[number]];
	return (uintptr_t *)registers__stack(registers) + 1 + (number - ARRAY_SIZE(numbers));
}

/*
 * The agent is compiled to use general registers only, so all others still hold what the program
 * left there. Gives 8 bytes from @offset, which is 0 or 8, of a vector register or the x87's top.
 */
uint64_t machine__read_float_register(unsigned int number, unsigned int offset);

/* Each saves all registers, and calls the agent__ function of the same name with them. */
void trampoline__function_entry(void);
void trampoline__exec_entry(void);
void trampoline__mcount(void);
void trampoline__function_return(void);
void trampoline__profile_enter(void);
void trampoline__profile_exit(void);
void trampoline__nothing(void);

/*
 * The same, having made room for two words under the return address. The function will return to
 * the lower of them, which the agent must set to a springboard.
 */
void trampoline__loader_entry(void);

/* A springboard is code that drops one word from the stack and returns. This one is ours. */
void machine__springboard(void);

/* The last springboard between @start and @end, or 0. */
uintptr_t machine__find_springboard(uintptr_t start, uintptr_t end);

/* Where the return address is, in a hook that comes before a function's prologue. */
uintptr_t *machine__entry_slot(const struct registers *registers);

/* A thunk calls the hook in its data, then jumps to the target in its data. */
void machine__write_thunk(uint8_t *code);

/* Room for thunks, zeroed and writable, with the unwind information that fits each kind. */
extern uint8_t machine__return_thunks[], machine__import_thunks[];

/* A bridge jumps to @target from any distance. */
void machine__write_bridge(uint8_t *code, uintptr_t target);
bool machine__can_call(uintptr_t from, uintptr_t to);

/* Turns the no-ops at @code into a call of @bridge. Fails if there are too few. */
bool machine__patch_entry(uint8_t *code, uintptr_t bridge);

/* Returns a negated errno value on failure. */
static inline long machine__syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}
