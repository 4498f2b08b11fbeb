/* The architectures that we know. Each is picked by a file's architecture, at run time. */
#pragma once

#include "util/base/compiler.h"

/* Each part is declared in its own header beside this one, and is NULL where it is lacking. */
struct arch {
	const char *name; /* as uname and perf.data spell it */
	uint16_t elf_machine;
	uint8_t word_size;
	const struct arch_registers *registers;
	const struct arch_plt *plt;
	const struct arch_convention *convention;
	const struct arch_disassembly *disassembly;
	/*
	 * Of the slots in which the kernel runs probed instructions; 0 if they have no room to
	 * spare.
	 */
	uint8_t probe_slot_size;
	uint8_t goroutine_register; /* where Go keeps the running one, by DWARF number; or 0 */
};

/* All three return NULL for an architecture that we do not know. */
const struct arch *arch__by_elf_machine(uint16_t elf_machine);
const struct arch *arch__by_name(const char *name);
const struct arch *arch__host(void);
