#include "util/calls/instrumentation.h"

#include <sys/mman.h>

#include "util/base/hash.h"
#include "util/calls/got-calls.h"

/* The most that the agent reads or writes at a patch's address. */
static const uint8_t patch_sizes[] = {
	[PATCH_NOPS] = 10,
	[PATCH_SYMBOL] = sizeof(Elf64_Sym),
	[PATCH_RELOCATION] = sizeof(Elf64_Rela),
};

static const struct hook_symbol {
	const char *name;
	enum hook hook;
} hook_symbols[] = {
	{ "mcount", HOOK_MCOUNT },
	{ "_mcount", HOOK_MCOUNT },
	{ "__fentry__", HOOK_ENTRY },
	{ "__cyg_profile_func_enter", HOOK_ENTER },
	{ "__cyg_profile_func_exit", HOOK_EXIT },
	/* gprof would interrupt the program with SIGPROF, and leave an empty gmon.out. */
	{ "__monstartup", HOOK_NOTHING },
	{ "_mcleanup", HOOK_NOTHING },
};

static void extend(struct code_range *range, const GElf_Phdr *segment)
{
	if (!range->end)
		range->start = segment->p_vaddr;
	range->end = segment->p_vaddr + segment->p_memsz;
}

static void read_segments(struct instrumentation *instrumentation, Elf *elf)
{
	struct image_facts *facts = &instrumentation->facts;
	uint64_t page = getpagesize();
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_DYNAMIC)
			instrumentation->dynamic = segment.p_vaddr;
		if (segment.p_type != PT_LOAD)
			continue;
		vec__push(&instrumentation->segments, segment);

		/* The constants are the read-only segments from the start, up to any hole. */
		bool adjoins = facts->constants.end == facts->whole.end &&
			       (!facts->whole.end ||
				segment.p_vaddr / page * page <= roundup(facts->whole.end, page));

		if (adjoins && (segment.p_flags & (PF_R | PF_W)) == PF_R)
			extend(&facts->constants, &segment);
		if ((segment.p_flags & (PF_R | PF_X)) == (PF_R | PF_X))
			facts->code = (struct code_range){ segment.p_vaddr,
							   segment.p_vaddr + segment.p_filesz };
		if ((segment.p_flags & (PF_R | PF_W)) == (PF_R | PF_W))
			facts->variables = (struct code_range){ segment.p_vaddr,
								segment.p_vaddr + segment.p_memsz };
		extend(&facts->whole, &segment);
	}
}

static const GElf_Phdr *segment_of(const struct instrumentation *instrumentation,
				   const struct patch *patch)
{
	uint64_t size = patch_sizes[patch->kind];

	vec__for_each(segment, &instrumentation->segments)
		if (segment->p_filesz >= size &&
		    patch->address - segment->p_vaddr <= segment->p_filesz - size)
			return segment;
	return NULL;
}

/* The entries of functions that the linker threw away lead nowhere. */
static void add_patch(struct instrumentation *instrumentation, struct patch patch)
{
	if (patch.address && segment_of(instrumentation, &patch))
		vec__push(&instrumentation->patches, patch);
}

static void note_import(struct instrumentation *instrumentation, const char *name, uint64_t entry)
{
	struct image_facts *facts = &instrumentation->facts;

	array__for_each(each, hook_symbols)
		if (!strcmp(each->name, name))
			add_patch(instrumentation,
				  (struct patch){ entry, PATCH_SYMBOL, each->hook });
	facts->may_protect |= !strcmp(name, "mprotect") || !strcmp(name, "pkey_mprotect");
}

static void read_dynamic_symbols(struct instrumentation *instrumentation, Elf *elf,
				 Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name) ?: "";

		if (symbol.st_shndx == SHN_UNDEF)
			note_import(instrumentation, name, header->sh_addr + i * sizeof(Elf64_Sym));
		else if (!strcmp(name, "__libc_single_threaded"))
			instrumentation->facts.is_single_threaded = symbol.st_value;
		else if (!strcmp(name, "__environ"))
			instrumentation->facts.environ_address = symbol.st_value;
	}
}

/* Notes each pointer of a list of entries under its own address. */
static void add_entries(struct u64_map *entries, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_rawdata(section, NULL);

	for (size_t at = 0; data && data->d_buf && at + sizeof(uint64_t) <= data->d_size;
	     at += sizeof(uint64_t))
		memcpy(u64_map__at(entries, header->sh_addr + at), (char *)data->d_buf + at,
		       sizeof(uint64_t));
}

/* Some linkers leave a pointer zero in the file, and its value only in its relocation. */
static void relocate_entries(struct u64_map *entries, Elf *elf)
{
	for (Elf_Scn *section = NULL;
	     entries->entries.len && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			uint64_t *entry = u64_map__find(entries, relocation.r_offset);

			if (entry && !GELF_R_SYM(relocation.r_info))
				*entry = relocation.r_addend;
		}
	}
}

static void add_got_calls(struct instrumentation *instrumentation, Elf *elf)
{
	AUTO_VEC struct u64_vec relocations = { 0 };

	got_calls__find(elf, &relocations);
	vec__for_each(relocation, &relocations)
		add_patch(instrumentation,
			  (struct patch){ *relocation, PATCH_RELOCATION, HOOK_IMPORT });
}

static int compare_patches(const void *a, const void *b)
{
	return COMPARE(((const struct patch *)a)->address, ((const struct patch *)b)->address);
}

static void read_patches(struct instrumentation *instrumentation, Elf *elf)
{
	SCOPED(u64_map) struct u64_map entries = { 0 };
	SCOPED(u64_map) struct u64_map seen = { 0 };
	size_t names = 0;
	GElf_Shdr header;

	/* Without sections, there is no telling what it imports. */
	instrumentation->facts.may_protect = !elf_nextscn(elf, NULL);
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_DYNSYM)
			read_dynamic_symbols(instrumentation, elf, section, &header);
		else if (!strcmp(elf_strptr(elf, names, header.sh_name) ?: "",
				 "__patchable_function_entries"))
			add_entries(&entries, section, &header);
	}
	relocate_entries(&entries, elf);
	/* Functions that the linker folded into one are listed more than once. */
	vec__for_each(entry, &entries.entries)
		if (!(*u64_map__at(&seen, entry->value))++)
			add_patch(instrumentation,
				  (struct patch){ entry->value, PATCH_NOPS, HOOK_ENTRY });
	instrumentation->facts.is_instrumented = instrumentation->patches.len;
	if (instrumentation->facts.is_instrumented)
		add_got_calls(instrumentation, elf);
	vec__sort(&instrumentation->patches, compare_patches);
}

struct error *instrumentation__read(struct instrumentation *instrumentation, int fd)
{
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf && gelf_getclass(elf) == ELFCLASS64) {
		read_segments(instrumentation, elf);
		read_patches(instrumentation, elf);
		instrumentation->facts.patch_count = instrumentation->patches.len;
	}
	elf_end(elf);
	return instrumentation->segments.len ? NULL : error__new("not a 64-bit ELF file");
}

void instrumentation__deinit(struct instrumentation *instrumentation)
{
	vec__free(&instrumentation->segments);
	vec__free(&instrumentation->patches);
}

void instrumentation__batch(const struct instrumentation *instrumentation, uint32_t first,
			    struct patch_batch *batch)
{
	batch->count = 0;
	if (first >= instrumentation->patches.len)
		return;

	const struct patch *patches = instrumentation->patches.items + first;
	const GElf_Phdr *segment = segment_of(instrumentation, patches);
	size_t most = MIN(instrumentation->patches.len - first, MOST_PATCHES), count = 0;

	if (!segment)
		return;
	while (count < most && segment_of(instrumentation, &patches[count]) == segment)
		count++;
	batch->segment = (struct code_range){ segment->p_vaddr,
					      segment->p_vaddr + segment->p_filesz };
	batch->protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
			    (segment->p_flags & PF_W ? PROT_WRITE : 0) |
			    (segment->p_flags & PF_X ? PROT_EXEC : 0);
	batch->count = count;
	memcpy(batch->patches, patches, count * sizeof(*patches));
}
