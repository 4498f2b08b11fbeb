/* libdw lists the entries, but leaves their addresses in the encoding that their CIE names. */
#include "util/symbol/unnamed.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/hash.h"
#include "util/base/scanner.h"

enum { FORMAT_BITS = 0x0f, TERMINATOR_SIZE = 4 };

struct fde_reader {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address; /* of the section */
	struct u64_map encodings; /* by the offset of a CIE */
};

static struct scanner scan(const struct fde_reader *reader, const uint8_t *start, size_t size)
{
	bool big_endian = reader->ident[EI_DATA] == ELFDATA2MSB;

	return (struct scanner){ start, size, big_endian != (BYTE_ORDER == BIG_ENDIAN), false };
}

static uint64_t take_number(const struct fde_reader *reader, struct scanner *in, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return reader->ident[EI_CLASS] == ELFCLASS64 ? scanner__u64(in) : scanner__u32(in);
	case DW_EH_PE_udata4:
		return scanner__u32(in);
	case DW_EH_PE_sdata4:
		return (int64_t)(int32_t)scanner__u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return scanner__u64(in);
	default:
		in->overrun = true;
		return 0;
	}
}

/* Each letter of the augmentation has its data in turn. That of 'R' is the encoding. */
static uint8_t encoding_of(const struct fde_reader *reader, const Dwarf_CIE *cie)
{
	struct scanner in = scan(reader, cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		uint8_t encoding = DW_EH_PE_omit;

		if (strchr("LPR", *letter))
			scanner__copy(&in, &encoding, sizeof(encoding));
		if (*letter == 'R')
			return encoding;
		if (*letter == 'P')
			take_number(reader, &in, encoding);
	}
	return DW_EH_PE_absptr;
}

static void add_entry(struct fde_reader *reader, const Dwarf_FDE *fde, struct symtab *symtab)
{
	uint8_t encoding = u64_map__get_or_add(&reader->encodings, fde->CIE_pointer, DW_EH_PE_omit);
	struct scanner in = scan(reader, fde->start, fde->end - fde->start);

	if (encoding & ~(FORMAT_BITS | DW_EH_PE_pcrel))
		return;

	uint64_t start = take_number(reader, &in, encoding);
	uint64_t size = take_number(reader, &in, encoding);

	if (encoding & DW_EH_PE_pcrel)
		start += reader->address + (fde->start - (const uint8_t *)reader->data->d_buf);
	if (!in.overrun && start)
		symtab__add(symtab, (struct candidate){ .symbol = { start, start + size, "" } });
}

static void read_entries(struct fde_reader *reader, struct symtab *symtab)
{
	for (Dwarf_Off at = 0, next = 0; at < reader->data->d_size; at = next) {
		Dwarf_CFI_Entry entry;
		int status = dwarf_next_cfi(reader->ident, reader->data, true, at, &next, &entry);

		if (status < 0)
			return;
		if (status) /* A rewritten binary has more entries after a terminator. */
			next = at + TERMINATOR_SIZE;
		else if (dwarf_cfi_cie_p(&entry))
			*u64_map__at(&reader->encodings, at) = encoding_of(reader, &entry.cie);
		else
			add_entry(reader, &entry.fde, symtab);
	}
}

void unnamed__read(const struct binary *shared, struct symtab *symtab)
{
	AUTO(binary) struct binary *binary = binary__share(shared);

	binary__for_each_section(section, binary) {
		if (strcmp(section.name, ".eh_frame") || section.header.sh_type == SHT_NOBITS)
			continue;

		struct fde_reader reader = { binary->bytes, elf_rawdata(section.scn, NULL),
					     .address = section.header.sh_addr };

		if (reader.data && !binary->is_module)
			read_entries(&reader, symtab);
		u64_map__deinit(&reader.encodings);
	}
}
