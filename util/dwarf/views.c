#include "util/dwarf/views.h"

#include <dwarf.h>
#include <elfutils/version.h>

#include "util/base/scanner.h"
#include "util/symbol/elf-section.h"

/* libdw has had this for as long as it has read packages, and may be newer than our headers. */
#if !_ELFUTILS_PREREQ(0, 191)
int dwarf_cu_dwp_section_info(Dwarf_CU *unit, unsigned int section, Dwarf_Off *offset,
			      Dwarf_Off *size) __attribute__((weak));
#define READS_PACKAGES (dwarf_cu_dwp_section_info != NULL)
#else
#define READS_PACKAGES true
#endif

/* A .dwp package holds the lists of many units in one section. */
static Dwarf_Off start_of_lists(Dwarf_CU *unit)
{
	Dwarf_Off start = 0;

	if (READS_PACKAGES)
		dwarf_cu_dwp_section_info(unit, DW_SECT_LOCLISTS, &start, NULL);
	return start;
}

uint32_t die__entry_view(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Word view = 0;

	dwarf_formudata(dwarf_attr(function, DW_AT_GNU_entry_view, &attribute), &view);
	return view;
}

/* Finds the pairs of numbers, one for each entry of @variable's list. */
static bool find_views(Dwarf_Die *variable, struct scanner *views)
{
	enum { HEADER_SIZE = 12 };
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	Dwarf_Word offset;
	GElf_Shdr header;

	if (dwarf_formudata(dwarf_attr(variable, DW_AT_GNU_locviews, &attribute), &offset) ||
	    dwarf_cu_info(variable->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL))
		return false;

	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(variable->cu));
	Elf_Scn *split = elf__section_named(elf,
					    version < 5 ? ".debug_loc.dwo" : ".debug_loclists.dwo",
					    &header);
	Elf_Scn *whole = elf__section_named(elf, version < 5 ? ".debug_loc" : ".debug_loclists",
					    &header);
	Elf_Data *data = elf_getdata(split ?: whole, NULL);

	if (!data)
		return false;
	*views = (struct scanner){ data->d_buf, .left = data->d_size };
	scanner__take(views, start_of_lists(variable->cu));
	/* In a .dwo file, gcc counts from the end of the section's header. */
	scanner__take(views, split && version >= 5 ? HEADER_SIZE : 0);
	return scanner__take(views, offset);
}

bool variable__expression_at_view(Dwarf_Die *variable, Dwarf_Attribute *location, uint64_t address,
				  uint32_t view, Dwarf_Op **ops, size_t *count)
{
	Dwarf_Addr base, start, end;
	struct scanner views;

	if (!find_views(variable, &views))
		return dwarf_getlocation_addr(location, address, ops, count, 1) > 0;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(location, at, &base, &start, &end, ops, count)) > 0;) {
		uint64_t start_view = scanner__leb(&views), end_view = scanner__leb(&views);

		if ((COMPARE(start, address) ?: COMPARE(start_view, view)) <= 0 &&
		    (COMPARE(address, end) ?: COMPARE(view, end_view)) < 0)
			return true;
	}
	return false;
}
