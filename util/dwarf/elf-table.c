#include "util/dwarf/elf-table.h"

#include <string.h>

/* Stores a header of @type in the byte order of @model. */
static void store(void *to, const GElf_Ehdr *model, Elf_Type type, void *header, size_t size)
{
	Elf_Data source = { header, type, EV_CURRENT, .d_size = size };
	Elf_Data target = { to, type, EV_CURRENT, .d_size = size };

	if (model->e_ident[EI_CLASS] == ELFCLASS64)
		elf64_xlatetof(&target, &source, model->e_ident[EI_DATA]);
	else
		elf32_xlatetof(&target, &source, model->e_ident[EI_DATA]);
}

/* The two classes have the same fields, in different widths. */
#define STORE(to, model, kind, type, ...)                                \
	do {                                                             \
		Elf32_##kind narrow = { __VA_ARGS__ };                   \
		Elf64_##kind wide = { __VA_ARGS__ };                     \
		if ((model)->e_ident[EI_CLASS] == ELFCLASS64)            \
			store(to, model, type, &wide, sizeof(wide));     \
		else                                                     \
			store(to, model, type, &narrow, sizeof(narrow)); \
	} while (0)

/* Section 0 is empty, as ELF demands, and the last one holds the names. */
void elf_table__write(uint8_t *file, uint64_t offset, const GElf_Ehdr *model,
		      const struct elf_table_entry *entries, size_t count)
{
	size_t stride = model->e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Shdr) :
								 sizeof(Elf32_Shdr);
	uint64_t names_offset = offset + (count + 2) * stride;
	char *names = (char *)file + names_offset, *name = names + 1;
	uint8_t *row = file + offset + stride;

	memset(file + offset, 0, ELF_TABLE_SIZE(count));
	for (size_t i = 0; i < count; i++, row += stride) {
		STORE(row, model, Shdr, ELF_T_SHDR, .sh_name = name - names,
		      .sh_type = SHT_PROGBITS, .sh_offset = entries[i].offset,
		      .sh_size = entries[i].size);
		name = stpcpy(name, entries[i].name) + 1;
	}
	STORE(row, model, Shdr, ELF_T_SHDR, .sh_type = SHT_STRTAB, .sh_offset = names_offset,
	      .sh_size = name - names);
	STORE(file, model, Ehdr, ELF_T_EHDR, .e_type = model->e_type, .e_machine = model->e_machine,
	      .e_version = EV_CURRENT, .e_shoff = offset, .e_shentsize = stride,
	      .e_shnum = count + 2, .e_shstrndx = count + 1);
	memcpy(file, model->e_ident, EI_NIDENT);
}
