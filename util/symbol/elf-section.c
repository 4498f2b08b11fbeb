#include "util/symbol/elf-section.h"

#include <string.h>

Elf_Scn *elf__section_named(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, header) ?
					   elf_strptr(elf, names, header->sh_name) :
					   NULL;

		if (name && !strcmp(name, wanted))
			return header->sh_type != SHT_NOBITS ? section : NULL;
	}
	return NULL;
}
