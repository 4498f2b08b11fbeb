#include "util/dwarf/address-index.h"

#include <dwarf.h>
#include <gelf.h>

/* A .dwo file is not linked either, but its addresses are. */
static bool is_unsplit(Dwarf_Die *die)
{
	uint8_t type;

	return !dwarf_cu_info(die->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) &&
	       type != DW_UT_split_compile;
}

/* Linkers move the ranges of code that they discard to address 0 or 1. A module starts there. */
static bool is_discarded(Dwarf_Die *die, Dwarf_Addr start)
{
	GElf_Ehdr header;

	return start <= 1 && !(gelf_getehdr(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), &header) &&
			       header.e_type == ET_REL && is_unsplit(die));
}

bool address_index__add(struct address_index *index, Dwarf_Die *die, uint32_t handle)
{
	size_t before = index->len;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start < end && !is_discarded(die, start))
			vec__push(index, (struct address_range){ start, end, .handle = handle });
	return index->len > before;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->handle, b->handle);
}

void address_index__sort(struct address_index *index)
{
	uint64_t reach = 0;

	vec__sort(index, compare_ranges);
	vec__for_each(range, index)
		range->reach = reach = MAX(reach, range->end);
}

uint32_t address_index__find(const struct address_index *index, uint64_t address)
{
	size_t at = vec__upper_bound(index, start, address);

	while (at-- && index->items[at].reach > address)
		if (index->items[at].end > address)
			return index->items[at].handle;
	return NO_HANDLE;
}
