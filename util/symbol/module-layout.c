#include "util/symbol/module-layout.h"

#include "util/symbol/elf-symbols.h"

#define NO_ADDRESS (UINT64_C(1) << 40)

/* The index of .plt; past all sections if there is none. */
static size_t first_grown_section(const struct binary *module)
{
	binary__for_each_section(section, module)
		if (!strcmp(section.name, ".plt"))
			return elf_ndxscn(section.scn);
	return SIZE_MAX;
}

bool module__moves_at_load(const struct binary *module)
{
	size_t grown = first_grown_section(module);

	/* A section of one byte only holds a place for the kernel to fill. */
	vec__for_each(segment, &module->segments)
		if (segment->section > grown && segment->size > 1)
			return true;
	return false;
}

static bool is_unique(const struct elf_table *table, const char *wanted)
{
	size_t count = 0;
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = elf_table__read(table, i, &symbol)); i++)
		count += !strcmp(name, wanted);
	return count == 1;
}

static uint64_t loaded_address(const struct elf_table *table, uint32_t section,
			       const struct symtab *loaded)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = elf_table__read(table, i, &symbol)); i++) {
		if (symbol.st_shndx != section || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;
		vec__for_each(listed, &loaded->symbols)
			if (!strcmp(listed->name, name) && is_unique(table, name))
				return listed->start - symbol.st_value;
	}
	return NO_ADDRESS;
}

void module__place_sections(struct binary *module, const struct symtab *loaded)
{
	size_t grown = first_grown_section(module);
	struct elf_table table;
	bool has_table = false;

	binary__for_each_section(section, module)
		if (section.header.sh_type == SHT_SYMTAB)
			has_table = elf_table__open(&table, module, section.scn);
	vec__for_each(segment, &module->segments)
		if (segment->section > grown)
			segment->address = has_table ? loaded_address(&table, segment->section,
								      loaded) :
						       NO_ADDRESS;
}
