/* The source lines of one copy of a function, and where their code begins. */
#pragma once

#include "util/probe/function.h"

struct line_start {
	uint32_t line, view;
	uint64_t address;
};

struct line_starts VEC_MEMBERS(struct line_start);

/*
 * Appends, by line, the lowest address of each of @instance's own lines. A line that calls an
 * inlined function counts; the lines of that function do not.
 */
void instance__lines(const struct instance *instance, struct image *image,
		     struct line_starts *starts);

/*
 * Appends where else the line of @start begins, as the optimiser has copied it. May repeat @start.
 */
void instance__line_copies(const struct instance *instance, struct image *image,
			   struct line_start start, struct line_starts *copies);

/* The line of @function's own source that @address is in, or 0. */
uint32_t function__line_at(Dwarf_Die *function, struct image *image, uint64_t address);

/* Where a function that is entered at @entry has its frame built and its parameters stored. */
uint64_t function__prologue_end(Dwarf_Die *function, struct image *image, uint64_t entry);
