#pragma once

#include <gelf.h>
#include <stdbool.h>

/* NULL if @elf has no section of that name, or none with contents, as in a debug file. */
Elf_Scn *elf__section_named(Elf *elf, const char *wanted, GElf_Shdr *header);

static inline bool elf__find_section(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	return elf__section_named(elf, wanted, header);
}
