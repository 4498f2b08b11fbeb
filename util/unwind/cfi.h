/* A dso's call frame information, read by libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "util/symbol/dso.h"

struct cfi {
	struct dso *dso;
	Elf *elf; /* NULL if we lack the binary */
	Dwarf_CFI *eh_frame;
	struct unsectioned *unsectioned; /* what @eh_frame reads, if not @elf */
	struct debug_image *image;
	Dwarf *dwarf; /* open only if it has a .debug_frame, and that was needed */
	bool sought_debug_frame;
};

void cfi__init(struct cfi *cfi, struct dso *dso);
void cfi__deinit(struct cfi *cfi);

/* The row for @address, from .eh_frame or else .debug_frame, for the caller to free; or NULL. */
Dwarf_Frame *cfi__row(struct cfi *cfi, uint64_t address);

/* The table that such a row comes from, or NULL. */
Dwarf_CFI *cfi__table_for(struct cfi *cfi, uint64_t address);

/* Linkers other than GNU's on x86 write no CFI for their stubs. */
bool cfi__is_plt(const struct cfi *cfi, uint64_t address);

/* Whether @address is in start-up code that has no CFI, as the dynamic linker's and musl's. */
bool cfi__is_bare_entry(struct cfi *cfi, uint64_t address);

/* elf_rawdata(), for a file that other unwinders may be opening. */
const Elf_Data *cfi__raw_section(Elf_Scn *section);
