#include "util/calls/got-calls.h"

#include "arch/plt.h"
#include "util/base/hash.h"

struct slots {
	const struct arch_plt *plt;
	struct u64_map relocations; /* by slot; 0 once the slot is seen to be read */
	uint64_t lowest, highest;
};

static void slots__deinit(struct slots *slots)
{
	u64_map__deinit(&slots->relocations);
}

/* A weak function may be missing, and code that checks for that reads the slot in other ways. */
static bool is_imported_function(const GElf_Sym *symbol)
{
	return symbol->st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol->st_info) == STB_GLOBAL &&
	       (GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
		GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE);
}

static void add_slots(struct slots *slots, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		if (GELF_R_TYPE(relocation.r_info) != slots->plt->glob_dat ||
		    !gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol) ||
		    !is_imported_function(&symbol))
			continue;
		*u64_map__at(&slots->relocations, relocation.r_offset) = header->sh_addr +
									 i * sizeof(Elf64_Rela);
		slots->lowest = MIN(slots->lowest, relocation.r_offset);
		slots->highest = MAX(slots->highest, relocation.r_offset);
	}
}

/*
 * Every offset is tried. One that only looks like a reference can hide calls, but breaks nothing.
 */
static void note_references(struct slots *slots, struct u64_map *called, Elf_Scn *section,
			    const GElf_Shdr *header)
{
	Elf_Data *data = elf_rawdata(section, NULL);
	struct plt_stub code = { .address = header->sh_addr };

	if (!data || !data->d_buf)
		return;
	code.code = data->d_buf;
	code.size = data->d_size;
	for (size_t at = 0; at < code.size; at++) {
		bool is_call = false;
		uint64_t slot = slots->plt->reference_at(&code, at, &is_call);

		if (slot < slots->lowest || slot > slots->highest)
			continue;

		uint64_t *relocation = u64_map__find(&slots->relocations, slot);

		if (relocation && is_call)
			u64_map__at(called, slot);
		else if (relocation)
			*relocation = 0;
	}
}

void got_calls__find(Elf *elf, struct u64_vec *relocations)
{
	GElf_Ehdr file;
	const struct arch *arch = gelf_getehdr(elf, &file) ? arch__by_elf_machine(file.e_machine) :
							     NULL;

	if (!arch || !arch->plt->reference_at)
		return;

	SCOPED(slots) struct slots slots = { arch->plt, .lowest = UINT64_MAX };
	SCOPED(u64_map) struct u64_map called = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    header.sh_flags & SHF_ALLOC)
			add_slots(&slots, elf, section, &header);
	for (Elf_Scn *section = NULL; slots.highest && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			note_references(&slots, &called, section, &header);
	vec__for_each(slot, &called.entries) {
		uint64_t relocation = *u64_map__at(&slots.relocations, slot->key);

		if (relocation)
			vec__push(relocations, relocation);
	}
}
