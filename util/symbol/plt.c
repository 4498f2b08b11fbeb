/*
 * A stub is named by following it: its code gives the GOT slot that it jumps through, and the
 * slot's relocation gives the function. So no linker's order or stub size is assumed.
 */
#include "arch/plt.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/symbol/aliases.h"
#include "util/symbol/elf-symbols.h"

struct plt_reader {
	const struct binary *binary;
	const struct arch *arch;
	const struct ifuncs *ifuncs;
	struct symtab *symtab;
	struct u64_map names; /* by GOT slot */
	uint64_t got; /* what i386's %ebx holds */
};

static const char *ifunc_name(struct plt_reader *reader, uint64_t resolver)
{
	const struct candidate *best = NULL;

	vec__for_each(ifunc, reader->ifuncs)
		if (ifunc->symbol.start == resolver && (!best || candidate__is_better(ifunc, best)))
			best = ifunc;
	return best ? best->symbol.name :
		      arena__printf(&reader->symtab->names, "*ABS*+0x%" PRIx64, resolver);
}

/* A REL relocation keeps its addend in the slot. */
static bool read_relocation(const struct plt_reader *reader, Elf_Data *data, int index,
			    GElf_Rela *relocation)
{
	size_t size = reader->arch->word_size;
	GElf_Rel bare;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &bare))
		return false;
	*relocation = (GElf_Rela){ bare.r_offset, bare.r_info, 0 };

	const uint8_t *slot = binary__contents(reader->binary, bare.r_offset, &size);

	if (slot)
		memcpy(&relocation->r_addend, slot, size);
	return true;
}

static void read_relocations(struct plt_reader *reader, const struct section *section)
{
	const struct arch_plt *plt = reader->arch->plt;
	Elf_Scn *symbols = elf_getscn(reader->binary->file.elf, section->header.sh_link);
	Elf_Data *data = elf_getdata(section->scn, NULL);
	struct elf_table table;
	bool has_table = elf_table__open(&table, reader->binary, symbols);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && read_relocation(reader, data, i, &relocation); i++) {
		uint32_t type = GELF_R_TYPE(relocation.r_info);
		const char *name = NULL;

		if (type == plt->irelative)
			name = ifunc_name(reader, relocation.r_addend);
		else if (has_table && (type == plt->jump_slot || type == plt->glob_dat))
			name = elf_table__read(&table, GELF_R_SYM(relocation.r_info), &symbol);
		if (name)
			*u64_map__at(&reader->names, relocation.r_offset) = (uintptr_t)name;
	}
}

/* Each stub reaches to the next. What comes before the first goes by the section's name. */
static void read_stubs(struct plt_reader *reader, const struct section *section)
{
	const struct arch_plt *plt = reader->arch->plt;
	const uint8_t *code = reader->binary->bytes + section->header.sh_offset;
	uint64_t start = section->header.sh_addr, size = section->header.sh_size;
	struct symtab *symtab = reader->symtab;
	struct candidate open = { { start, 0, arena__strdup(&symtab->names, section->name) },
				  .binding = BINDING_LOCAL };

	for (uint64_t at = 0; at < size;) {
		struct plt_stub stub = { code + at, size - at, start + at, reader->got };
		uint64_t slot;
		size_t used = plt->read_stub(&stub, &slot);
		const uint64_t *known = used ? u64_map__find(&reader->names, slot) : NULL;

		at += roundup(MAX(used, 1), plt->alignment);
		if (!known)
			continue;
		open.symbol.end = stub.address;
		if (open.symbol.start < open.symbol.end)
			symtab__add(symtab, open);

		const char *name = (const char *)(uintptr_t)*known;

		open.symbol.start = stub.address;
		open.symbol.name = arena__printf(&symtab->names, "%.*s@plt",
						 (int)strcspn(name, "@"), name);
	}
	open.symbol.end = start + size;
	symtab__add(symtab, open);
}

void elf_symbols__read_plt(const struct binary *shared, const struct ifuncs *ifuncs,
			   struct symtab *symtab)
{
	AUTO(binary) struct binary *binary = binary__share(shared);
	struct plt_reader reader = { .binary = binary, .ifuncs = ifuncs, .symtab = symtab };
	GElf_Ehdr header;

	if (gelf_getehdr(binary->file.elf, &header))
		reader.arch = arch__by_elf_machine(header.e_machine);
	if (!reader.arch || !reader.arch->plt || binary->is_module)
		return;
	binary__for_each_section(section, binary) {
		uint32_t type = section.header.sh_type;

		if ((type == SHT_RELA || type == SHT_REL) && section.header.sh_flags & SHF_ALLOC)
			read_relocations(&reader, &section);
		if (!strcmp(section.name, ".got.plt") ||
		    (!reader.got && !strcmp(section.name, ".got")))
			reader.got = section.header.sh_addr;
	}
	binary__for_each_section(section, binary)
		if (section.header.sh_type == SHT_PROGBITS && section.header.sh_size &&
		    (text__starts_with(section.name, ".plt") || !strcmp(section.name, ".iplt")))
			read_stubs(&reader, &section);
	u64_map__deinit(&reader.names);
}
