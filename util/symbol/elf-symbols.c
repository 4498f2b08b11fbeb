#include "util/symbol/elf-symbols.h"

#include "util/base/text.h"

/* Where a section of code lies. It is empty for any other section. */
struct extent {
	uint64_t start, end;
};

struct extents VEC_MEMBERS(struct extent);

bool elf_table__open(struct elf_table *table, const struct binary *binary, Elf_Scn *section)
{
	GElf_Shdr header, strings;

	if (!gelf_getshdr(section, &header) ||
	    !gelf_getshdr(elf_getscn(binary->file.elf, header.sh_link), &strings) ||
	    strings.sh_type != SHT_STRTAB || strings.sh_offset > binary->size ||
	    strings.sh_size > binary->size - strings.sh_offset)
		return false;
	table->entries = elf_getdata(section, NULL);
	table->strings = (const char *)binary->bytes + strings.sh_offset;
	table->strings_size = strings.sh_size;
	return table->entries && strings.sh_size && !table->strings[strings.sh_size - 1];
}

const char *elf_table__read(const struct elf_table *table, size_t index, GElf_Sym *symbol)
{
	if (index > INT32_MAX || !gelf_getsym(table->entries, index, symbol))
		return NULL;
	return symbol->st_name < table->strings_size ? table->strings + symbol->st_name : "";
}

static bool open_richest_table(struct elf_table *table, const struct binary *binary)
{
	uint32_t type = binary->has_symtab ? SHT_SYMTAB : SHT_DYNSYM;

	binary__for_each_section(section, binary)
		if (section.header.sh_type == type)
			return elf_table__open(table, binary, section.scn);
	return false;
}

static void set_extent(struct extents *code, size_t section, uint64_t start, uint64_t size)
{
	if (section >= code->len)
		vec__extend(code, section + 1 - code->len);
	code->items[section] = (struct extent){ start, start + size };
}

static void find_code(const struct binary *binary, struct extents *code)
{
	if (binary->is_module) {
		vec__for_each(segment, &binary->segments)
			set_extent(code, segment->section, segment->address, segment->size);
		return;
	}
	binary__for_each_section(section, binary)
		if (section.header.sh_flags & SHF_EXECINSTR)
			set_extent(code, elf_ndxscn(section.scn), section.header.sh_addr,
				   section.header.sh_size);
}

/* Arm's "$x", annobin's notes and local labels, as NASM's "sum.loop", only mark places. */
static bool names_code(const GElf_Sym *symbol, const char *name)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return name[0];
	case STT_NOTYPE:
		return name[0] && name[0] != '$' && name[0] != '.' &&
		       !(GELF_ST_BIND(symbol->st_info) == STB_LOCAL && strchr(name, '.'));
	default:
		return false;
	}
}

static enum binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return BINDING_LOCAL;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

/* A linker makes hidden symbols local too, and may list them after any file. */
static bool is_static(const GElf_Sym *symbol)
{
	return binding_of(symbol) == BINDING_LOCAL &&
	       GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
}

void elf_symbols__read(const struct binary *shared, struct symtab *symtab, struct ifuncs *ifuncs)
{
	AUTO(binary) struct binary *binary = binary__share(shared);
	AUTO_VEC struct extents code = { 0 };
	struct elf_table table;
	const char *name;
	uint32_t unit = 0;
	GElf_Ehdr header;
	GElf_Sym symbol;

	if (!open_richest_table(&table, binary) || !gelf_getehdr(binary->file.elf, &header))
		return;
	find_code(binary, &code);
	for (size_t i = 0; (name = elf_table__read(&table, i, &symbol)); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
			vec__push(&symtab->units, name);
			unit = *name && *name != '<' ? symtab->units.len : 0;
			symtab->has_ada |= text__ends_with(name, ".adb");
		}
		if (symbol.st_shndx >= code.len)
			continue;

		struct extent section = code.items[symbol.st_shndx];
		uint64_t start = symbol.st_value + (binary->is_module ? section.start : 0);

		if (header.e_machine == EM_ARM)
			start &= ~UINT64_C(1); /* the mark of Thumb code */
		if (start < section.start || start >= section.end || !names_code(&symbol, name))
			continue;
		symtab__add(symtab, (struct candidate){
					    .symbol = { start,
							symbol.st_size ? start + symbol.st_size :
									 section.end,
							name },
					    .unit = is_static(&symbol) ? unit : 0,
					    .binding = binding_of(&symbol),
					    .sizeless = !symbol.st_size,
				    });
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			vec__push(ifuncs, *vec__last(&symtab->candidates));
	}
}

bool elf_symbols__value(const struct binary *shared, const char *wanted, uint64_t *value)
{
	AUTO(binary) struct binary *binary = binary__share(shared);
	struct elf_table table;
	const char *name;
	GElf_Sym symbol;

	if (!open_richest_table(&table, binary))
		return false;
	for (size_t i = 0; (name = elf_table__read(&table, i, &symbol)); i++) {
		if (!strcmp(name, wanted)) {
			*value = symbol.st_value;
			return true;
		}
	}
	return false;
}
