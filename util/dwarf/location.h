/* Where a variable's value is while a given instruction is about to run. */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/compiler.h"

enum location_kind {
	LOCATION_OPTIMISED_OUT,
	LOCATION_COMPUTED, /* it takes more than adding and loading to get it */
	LOCATION_THREAD_LOCAL,
	LOCATION_UNSET, /* it has a place, but its declaration has yet to run */
	/* The rest say what `base` is. */
	LOCATION_CONSTANT,
	LOCATION_ADDRESS, /* an address in the binary */
	LOCATION_REGISTER, /* a register's DWARF number */
};

enum { LOCATION_MOST_LOADS = 8 };

/*
 * A recipe for a value. Start with the base. For each load, add its offset and read memory there.
 * Last, add @addend.
 */
struct location {
	enum location_kind kind;
	uint64_t base;
	int64_t loads[LOCATION_MOST_LOADS];
	uint32_t load_count;
	int64_t addend;
	/* Compilers describe a function's stack slots as if its prologue had already run. */
	bool needs_prologue;
};

#define LAST_VIEW UINT32_MAX

struct code_point {
	uint64_t address;
	Dwarf_Die function; /* the outermost one, which owns the stack frame */
	bool at_entry; /* of that function */
	bool wants_arguments; /* its parameters count only if they are as the caller passed them */
	Dwarf_CFI *cfi; /* may be NULL */
	uint32_t view; /* which of the statements at that address is next; see views.h */
};

/*
 * Locates the @size bytes at @offset in @variable. A struct that was split over registers has no
 * one location, but its members do.
 */
struct location location__of(Dwarf_Die *variable, const struct code_point *point, uint64_t offset,
			     uint64_t size);

/* The canonical frame address: the stack pointer as it was before the call. */
struct location location__frame_address(const struct code_point *point);

/* Makes @location the value in memory at @offset from its present value. */
void location__load(struct location *location, int64_t offset);

static inline bool location__is_known(const struct location *location)
{
	return location->kind >= LOCATION_CONSTANT;
}
