#include "util/dwarf/address-index.h"

/* Linkers move the ranges of code that they discard to address 0 or 1. */
enum { LAST_TOMBSTONE = 1 };

bool address_index__add(struct address_index *index, Dwarf_Die *die, uint32_t handle)
{
	size_t before = index->len;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > LAST_TOMBSTONE && start < end)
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
