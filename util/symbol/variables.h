/* Names for the addresses of global variables. */
#pragma once

#include "util/symbol/maps.h"

struct global_variable {
	const char *name; /* demangled; it lives as long as its dso */
	uint64_t offset; /* of the address, from its start */
};

/* Recordings map only code, so a variable is sought in the binary whose code lies next below it. */
bool maps__find_variable(const struct maps *maps, uint64_t address, struct global_variable *found);
