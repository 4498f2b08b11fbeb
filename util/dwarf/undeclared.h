/*
 * With line tables only, as from -g1, an inlined function has a bare name and no declaration. Where
 * its body begins must then say whose it is, and which of the many "operator()".
 */
#pragma once

#include "util/dwarf/debuginfo.h"

/* Remembers the units that it has searched. A zeroed one is empty. */
struct undeclared {
	struct u64_map units;
	struct u64_map origins; /* the address of a DIE in memory -> its index in @instances */
	struct die_vec instances; /* the first of each */
};

/*
 * Sets the @file, as libdw names it, of an inlined @instance in @unit. Its @line is the same for
 * all instances, or 0.
 */
void undeclared__place(struct undeclared *undeclared, struct debuginfo *debuginfo, uint32_t unit,
		       Dwarf_Die *instance, const char **file, uint32_t *line);

void undeclared__deinit(struct undeclared *undeclared);
