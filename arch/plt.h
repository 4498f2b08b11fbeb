/* The stubs through which an architecture calls into other libraries. */
#pragma once

#include "arch/arch.h"

/* A place in a PLT section where a stub may start. */
struct plt_stub {
	const uint8_t *code;
	size_t size; /* to the end of the section */
	uint64_t address;
	uint64_t got; /* the address of the global offset table */
};

struct arch_plt {
	uint32_t jump_slot, glob_dat, irelative; /* the relocations that fill a stub's slot */
	uint8_t alignment; /* of every stub, within its section */
	/* Finds the GOT slot that @stub jumps through. Returns the bytes read, or 0 for no stub. */
	size_t (*read_stub)(const struct plt_stub *stub, uint64_t *slot);
};

extern const struct arch_plt x86_64_plt, i386_plt, arm64_plt;
