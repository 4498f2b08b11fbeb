/* Finds which of a set of DIEs has code at an address. A zeroed index is empty. */
#pragma once

#include "util/base/hash.h"
#include "util/dwarf/die.h"

struct address_range {
	uint64_t start, end;
	uint64_t reach; /* the highest end among this range and those before it */
	uint32_t handle;
};

struct address_index VEC_MEMBERS(struct address_range);

/* Files the code of @die under @handle. Returns false if it has none. */
bool address_index__add(struct address_index *index, Dwarf_Die *die, uint32_t handle);

/* Must come between adding and finding. */
void address_index__sort(struct address_index *index);

/* Of the ranges that hold @address, the handle of the one that starts last; or NO_HANDLE. */
uint32_t address_index__find(const struct address_index *index, uint64_t address);
