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
	/*
	 * The address that code would refer to if the byte at @at of @section began such a
	 * reference, and whether that would be a call through the address. 0 if it cannot begin
	 * one. May be NULL.
	 */
	uint64_t (*reference_at)(const struct plt_stub *section, size_t at, bool *is_call);
};

extern const struct arch_plt x86_64_plt, i386_plt, arm64_plt;
