#include "util/unwind/cfi.h"

#include "util/base/lock.h"
#include "util/dwarf/debug-image.h"
#include "util/dwarf/debuginfo.h"
#include "util/symbol/elf-section.h"
#include "util/symbol/kinds.h"

/* Enough for the few calls that start-up code makes before it leaves for good. */
enum { ENTRY_CODE_SIZE = 96 };

/* libelf loads a section when it is first asked for, and several unwinders may share a file. */
static pthread_mutex_t opening_lock = PTHREAD_MUTEX_INITIALIZER;

/* A binary's headers and unwind tables, each at its own offset, without the section headers. */
struct unsectioned {
	Elf *elf;
	char *bytes;
};

static bool copy_part(char *copy, Elf *elf, uint64_t offset, uint64_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(elf, &file_size);

	if (offset > file_size || size > file_size - offset)
		return false;
	memcpy(copy + offset, file + offset, size);
	return true;
}

static void drop_section_headers(char *bytes)
{
	Elf64_Ehdr *wide = (Elf64_Ehdr *)bytes;
	Elf32_Ehdr *narrow = (Elf32_Ehdr *)bytes;

	if (bytes[EI_CLASS] == ELFCLASS64)
		wide->e_shoff = wide->e_shnum = wide->e_shstrndx = 0;
	else
		narrow->e_shoff = narrow->e_shnum = narrow->e_shstrndx = 0;
}

/*
 * libdw overlooks a search table whose section comes after .eh_frame, as gold and BOLT put it. It
 * then reads .eh_frame only up to the first terminator, and BOLT leaves one in the middle. In a
 * file without sections it finds the table by its segment, as a running program does.
 */
static Dwarf_CFI *open_by_search_table(struct cfi *cfi)
{
	GElf_Shdr frames, table;
	GElf_Ehdr header;
	size_t size;

	if (!elf__find_section(cfi->elf, ".eh_frame", &frames) ||
	    !elf__find_section(cfi->elf, ".eh_frame_hdr", &table) ||
	    table.sh_offset < frames.sh_offset ||
	    table.sh_addr - table.sh_offset != frames.sh_addr - frames.sh_offset ||
	    !gelf_getehdr(cfi->elf, &header) || !elf_rawfile(cfi->elf, &size))
		return NULL;

	AUTO_FREE char *copy = mem__zalloc(1, size); /* untouched pages take no memory */

	if (!copy_part(copy, cfi->elf, 0, gelf_fsize(cfi->elf, ELF_T_EHDR, 1, EV_CURRENT)) ||
	    !copy_part(copy, cfi->elf, header.e_phoff,
		       (uint64_t)header.e_phnum * header.e_phentsize) ||
	    !copy_part(copy, cfi->elf, frames.sh_offset, frames.sh_size) ||
	    !copy_part(copy, cfi->elf, table.sh_offset, table.sh_size))
		return NULL;
	drop_section_headers(copy);
	cfi->unsectioned = NEW(struct unsectioned);
	cfi->unsectioned->elf = elf_memory(copy, size);
	cfi->unsectioned->bytes = TAKE(copy);
	return cfi->unsectioned->elf ? dwarf_getcfi_elf(cfi->unsectioned->elf) : NULL;
}

void cfi__init(struct cfi *cfi, struct dso *dso)
{
	const struct elf_file *binary = dso__traits(dso)->frames == DSO_FRAMES_CFI ?
						dso__binary(dso) :
						NULL;

	*cfi = (struct cfi){ .dso = dso };
	if (binary) {
		HOLD(&opening_lock);

		cfi->elf = binary->elf;
		cfi->eh_frame = open_by_search_table(cfi) ?: dwarf_getcfi_elf(binary->elf);
	}
}

void cfi__deinit(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	if (cfi->unsectioned) {
		elf_end(cfi->unsectioned->elf);
		free(cfi->unsectioned->bytes);
		free(cfi->unsectioned);
	}
	debug_image__end(cfi->dwarf);
	debug_image__free(cfi->image);
}

const Elf_Data *cfi__raw_section(Elf_Scn *section)
{
	HOLD(&opening_lock);

	return elf_rawdata(section, NULL);
}

static bool open_debug_frame(struct cfi *cfi, const struct elf_file *file)
{
	GElf_Shdr header;

	if (!file || (!elf__find_section(file->elf, ".debug_frame", &header) &&
		      !elf__find_section(file->elf, ".zdebug_frame", &header)))
		return false;

	HOLD(&opening_lock);

	if (succeeded(debug_image__new(file, DEBUGINFO_ONLY_FRAMES, &cfi->image)))
		error__free(debug_image__begin(cfi->image, &cfi->dwarf));
	return true;
}

static Dwarf_CFI *debug_frame(struct cfi *cfi)
{
	if (!cfi->sought_debug_frame && !open_debug_frame(cfi, dso__binary(cfi->dso)))
		open_debug_frame(cfi, dso__debug_file(cfi->dso));
	cfi->sought_debug_frame = true;
	return dwarf_getcfi(cfi->dwarf);
}

/* Handlers return to a trampoline's first byte, and not all have CFI for the byte before it. */
static Dwarf_Frame *trampoline_after(struct cfi *cfi, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *row = NULL;
	bool is_signal_frame = false;

	if (!dwarf_cfi_addrframe(cfi->eh_frame, address + 1, &row))
		dwarf_frame_info(row, NULL, NULL, &is_signal_frame);
	return is_signal_frame ? TAKE(row) : NULL;
}

Dwarf_Frame *cfi__row(struct cfi *cfi, uint64_t address)
{
	Dwarf_Frame *row;

	if (!cfi->elf)
		return NULL;
	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &row) &&
	    dwarf_cfi_addrframe(debug_frame(cfi), address, &row))
		return trampoline_after(cfi, address);
	return row;
}

Dwarf_CFI *cfi__table_for(struct cfi *cfi, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *row = NULL;

	if (!cfi->elf)
		return NULL;
	return dwarf_cfi_addrframe(cfi->eh_frame, address, &row) ? debug_frame(cfi) : cfi->eh_frame;
}

bool cfi__is_plt(const struct cfi *cfi, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	array__for_each(name, names)
		if (elf__find_section(cfi->elf, *name, &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

bool cfi__is_bare_entry(struct cfi *cfi, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *row = NULL;
	GElf_Ehdr header;

	if (!gelf_getehdr(cfi->elf, &header) || address - header.e_entry >= ENTRY_CODE_SIZE)
		return false;
	row = cfi__row(cfi, header.e_entry);
	return !row;
}
