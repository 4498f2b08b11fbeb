#include "util/unwind/cfi.h"

#include "util/dwarf/debug-image.h"
#include "util/dwarf/debuginfo.h"
#include "util/symbol/elf-section.h"

/* Enough for the few calls that start-up code makes before it leaves for good. */
enum { ENTRY_CODE_SIZE = 96 };

void cfi__init(struct cfi *cfi, struct dso *dso)
{
	enum dso_kind kind = dso__kind(dso);
	const struct elf_file *binary = kind == DSO_FILE || kind == DSO_VDSO ? dso__binary(dso) :
									       NULL;

	*cfi = (struct cfi){ .dso = dso };
	if (binary) {
		cfi->elf = binary->elf;
		cfi->eh_frame = dwarf_getcfi_elf(binary->elf);
	}
}

void cfi__deinit(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	debug_image__end(cfi->dwarf);
	debug_image__free(cfi->image);
}

static bool open_debug_frame(struct cfi *cfi, const struct elf_file *file)
{
	GElf_Shdr header;

	if (!file || (!elf__find_section(file->elf, ".debug_frame", &header) &&
		      !elf__find_section(file->elf, ".zdebug_frame", &header)))
		return false;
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
