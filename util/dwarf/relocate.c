#include "util/dwarf/relocate.h"

#include <gelf.h>

/* DWARF needs only the relocations that store an address or an offset whole. */
static const struct absolute_relocations {
	uint16_t elf_machine;
	uint32_t of_4_bytes, of_8_bytes;
} known[] = {
	{ EM_X86_64, R_X86_64_32, R_X86_64_64 },
	{ EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64 },
};

static void apply(const struct elf_file *file, const struct absolute_relocations *types,
		  Elf_Scn *relocations, Elf_Scn *symbol_table, uint8_t *bytes, size_t size)
{
	Elf_Data *entries = elf_getdata(relocations, NULL);
	Elf_Data *symbols = elf_getdata(symbol_table, NULL);
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		size_t width = type == types->of_8_bytes ? 8 : type == types->of_4_bytes ? 4 : 0;

		if (entry.r_offset > size || width > size - entry.r_offset ||
		    !gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			continue;

		uint64_t value = elf_file__section_address(file, symbol.st_shndx) +
				 symbol.st_value + entry.r_addend;

		memcpy(bytes + entry.r_offset, &value, width);
	}
}

struct error *relocate_section(const struct elf_file *file, size_t index, uint8_t *bytes,
			       size_t size)
{
	const struct absolute_relocations *types = NULL;
	GElf_Ehdr header;
	GElf_Shdr section;

	array__for_each(each, known)
		if (gelf_getehdr(file->elf, &header) && header.e_machine == each->elf_machine)
			types = each;
	if (!types)
		return error__new(
			"the relocations of this architecture's modules are not supported");
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));)
		if (gelf_getshdr(scn, &section) && section.sh_type == SHT_RELA &&
		    section.sh_info == index)
			apply(file, types, scn, elf_getscn(file->elf, section.sh_link), bytes,
			      size);
	return NULL;
}
