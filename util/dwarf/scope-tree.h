/*
 * The functions, blocks and inlined instances of some units, by address. The tree grows as it is
 * searched: a scope's children are read when an address first falls in it, so subtrees that hold
 * none of the addresses are never entered. A zeroed tree is empty.
 *
 * This stands in for dwarf_getscopes(), which loses inlined code under LTO.
 */
#pragma once

#include "util/dwarf/address-index.h"

struct scope_tree {
	VEC(struct scope) scopes;
	struct u64_map roots; /* the address of a unit's DIE in memory -> its scope */
};

/*
 * Appends the scopes of @unit that hold @address to @chain, outermost first. Returns false if
 * damaged DIEs may have hidden some.
 */
bool scope_tree__find(struct scope_tree *tree, Dwarf_Die *unit, uint64_t address,
		      struct die_vec *chain);

void scope_tree__deinit(struct scope_tree *tree);
