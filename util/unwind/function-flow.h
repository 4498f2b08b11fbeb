/* Keeps the paths of a dataflow within one function, with or without a symbol for it. */
#pragma once

#include "util/unwind/dataflow.h"

/* A function's unlikely paths have a symbol of their own, but not a frame. */
static inline bool symbol__is_cold_part(const struct symbol *symbol)
{
	return symbol->name && strstr(symbol->name, ".cold");
}

/* Limits @flow to the function at @address. Returns its entry; 0 if no symbol says. */
uint64_t dataflow__limit_to_symbol(struct dataflow *flow, uint64_t address);

/* Follows the code from @origin, and no further than the end of its function. */
bool dataflow__follow(struct dataflow *flow, uint64_t origin);

/* Whether a return leaves the stack pointer as it was at the origin. */
bool dataflow__returns_level(const struct dataflow *flow);
