#include "util/dwarf/debug-image.h"

#include <endian.h>
#include <errno.h>
#include <gelf.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include "util/base/pool.h"
#include "util/base/text.h"
#include "util/dwarf/debuginfo.h"
#include "util/dwarf/elf-table.h"
#include "util/dwarf/relocate.h"

#define MOST_SECTION_BYTES (UINT64_C(32) << 30)

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB = ELFCOMPRESS_ZLIB,
	COMPRESSION_ZSTD, /* ELFCOMPRESS_ZSTD, which older headers lack */
};

/* What starts a .zdebug section, the form from before SHF_COMPRESSED. */
struct __attribute__((packed)) zdebug_header {
	char magic[4];
	uint64_t big_endian_size;
};

/* The largest come first, so that they start inflating first. */
static const struct section_kind {
	const char *name;
	int part; /* 0 if it is always needed */
} kinds[] = {
	{ ".debug_info", 0 },
	{ ".debug_loclists", DEBUGINFO_LOCATIONS },
	{ ".debug_loc", DEBUGINFO_LOCATIONS },
	{ ".debug_types", DEBUGINFO_LOCATIONS },
	{ ".debug_line", DEBUGINFO_LINES | DEBUGINFO_FILES },
	{ ".debug_str", 0 },
	{ ".debug_rnglists", 0 },
	{ ".debug_ranges", 0 },
	{ ".debug_abbrev", 0 },
	{ ".debug_addr", 0 },
	{ ".debug_str_offsets", 0 },
	{ ".debug_line_str", 0 },
	{ ".debug_frame", DEBUGINFO_ONLY_FRAMES },
};

struct debug_section {
	const void *stored; /* as in the file, past any compression header; NULL if absent */
	size_t stored_size;
	size_t index; /* in the file */
	uint32_t compression;
	uint64_t offset; /* of its contents in the image */
	uint8_t *bytes; /* those contents */
	size_t size;
	bool damaged;
};

struct debug_image {
	GElf_Ehdr header;
	struct debug_section sections[ARRAY_SIZE(kinds)];
	uint8_t *bytes;
	size_t size;
	uint64_t table_offset;
	struct line_tables line_tables; /* with DEBUGINFO_FILES */
	bool needs_alt;
};

static bool is_wanted(const struct section_kind *kind, int parts)
{
	return kind->part ? kind->part & parts : parts != DEBUGINFO_ONLY_FRAMES;
}

static struct error *debug_section__locate(struct debug_section *section, Elf *elf, Elf_Scn *scn,
					   const GElf_Shdr *header, bool is_zdebug)
{
	size_t file_size, skipped = 0;
	const char *file = elf_rawfile(elf, &file_size);

	if (!file || header->sh_offset > file_size ||
	    header->sh_size > file_size - header->sh_offset)
		return error__new("reaches past the end of the file");
	section->index = elf_ndxscn(scn);
	section->offset = header->sh_offset;
	section->size = header->sh_size;
	if (header->sh_flags & SHF_COMPRESSED) {
		GElf_Chdr compression;

		if (!gelf_getchdr(scn, &compression))
			return error__new("%s", elf_errmsg(-1));
		skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
		section->compression = compression.ch_type;
		section->size = compression.ch_size;
	} else if (is_zdebug && header->sh_size > sizeof(struct zdebug_header)) {
		const struct zdebug_header *zdebug = (const void *)(file + header->sh_offset);

		skipped = sizeof(*zdebug);
		section->compression = COMPRESSION_ZLIB;
		section->size = be64toh(zdebug->big_endian_size);
	}
	if (section->size > MOST_SECTION_BYTES)
		return error__new("claims an impossible size");
	section->stored = file + header->sh_offset + skipped;
	section->stored_size = header->sh_size - skipped;
	return NULL;
}

static struct error *debug_image__find_sections(struct debug_image *image, Elf *elf, int parts)
{
	size_t names;

	if (!gelf_getehdr(elf, &image->header) || elf_getshdrstrndx(elf, &names))
		return error__new("%s", elf_errmsg(-1));
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(scn, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (!name || name[0] != '.' || header.sh_type == SHT_NOBITS)
			continue;
		if (!strcmp(name, ".gnu_debugaltlink") || !strcmp(name, ".debug_sup"))
			image->needs_alt = true;

		bool is_zdebug = text__starts_with(name, ".zdebug_");

		array__for_each(kind, kinds) {
			struct debug_section *section = &image->sections[kind - kinds];

			if (strcmp(name + 1 + is_zdebug, kind->name + 1) || !is_wanted(kind, parts))
				continue;
			TRY(error__wrap(debug_section__locate(section, elf, scn, &header,
							      is_zdebug),
					"%s", name));
		}
	}
	return NULL;
}

/* Gives each section its place, and fills those that are not compressed. */
static struct error *debug_image__lay_out(struct debug_image *image, const struct elf_file *file)
{
	size_t end = 0;

	elf_rawfile(file->elf, &end);
	end = roundup(end, getpagesize());
	array__for_each(section, image->sections) {
		if (section->compression == COMPRESSION_NONE)
			continue;
		section->offset = end;
		end += roundup(section->size, sizeof(uint64_t));
	}
	image->table_offset = end;
	end += ELF_TABLE_SIZE(ARRAY_SIZE(kinds));
	if (image->header.e_ident[EI_CLASS] == ELFCLASS32 && end > UINT32_MAX)
		return error__new("its sections are too large for a 32-bit file");

	void *bytes = mmap(NULL, end, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		return error__system(errno, "no room for its sections");
	image->bytes = bytes;
	image->size = end;
	madvise(bytes, end,
		MADV_HUGEPAGE); /* inflating would spend a fifth of its time in faults */

	bool is_mapped = elf_file__map_copy(file, bytes);

	array__for_each(section, image->sections) {
		section->bytes = image->bytes + section->offset;
		if (section->stored && section->compression == COMPRESSION_NONE && !is_mapped)
			memcpy(section->bytes, section->stored, section->size);
	}
	return NULL;
}

static bool debug_section__inflate(struct debug_section *section)
{
	if (section->compression == COMPRESSION_ZSTD)
		return ZSTD_decompress(section->bytes, section->size, section->stored,
				       section->stored_size) == section->size;
	if (section->compression != COMPRESSION_ZLIB)
		return false;

	struct libdeflate_decompressor *zlib = mem__check(libdeflate_alloc_decompressor());
	enum libdeflate_result result = libdeflate_zlib_decompress(
		zlib, section->stored, section->stored_size, section->bytes, section->size, NULL);

	libdeflate_free_decompressor(zlib);
	return result == LIBDEFLATE_SUCCESS;
}

static void inflate_job(void *context, size_t index)
{
	struct debug_section *section = ((struct debug_section **)context)[index];

	section->damaged = !debug_section__inflate(section);
}

static struct error *debug_image__inflate(struct debug_image *image)
{
	struct debug_section *compressed[ARRAY_SIZE(kinds)];
	size_t count = 0;

	array__for_each(section, image->sections)
		if (section->compression != COMPRESSION_NONE)
			compressed[count++] = section;
	pool__for_each(count, inflate_job, compressed);
	array__for_each(section, image->sections)
		if (section->damaged)
			return error__new("%s cannot be decompressed",
					  kinds[section - image->sections].name);
	return NULL;
}

static struct error *debug_image__relocate(struct debug_image *image, const struct elf_file *file)
{
	array__for_each(section, image->sections)
		if (section->stored)
			TRY(relocate_section(file, section->index, section->bytes, section->size));
	return NULL;
}

static void debug_image__correct_lines(struct debug_image *image, int parts)
{
	array__for_each(section, image->sections) {
		if (!section->stored || !(kinds[section - image->sections].part & DEBUGINFO_LINES))
			continue;
		if (parts & DEBUGINFO_FILES)
			line_tables__cut_programs(&image->header, section->bytes, section->size,
						  &image->line_tables);
		else if (image->header.e_type != ET_REL)
			line_tables__move_dead_code(&image->header, section->bytes, section->size);
	}
}

static void debug_image__write_table(struct debug_image *image)
{
	struct elf_table_entry entries[ARRAY_SIZE(kinds)];
	size_t count = 0;

	array__for_each(section, image->sections)
		if (section->stored)
			entries[count++] =
				(struct elf_table_entry){ kinds[section - image->sections].name,
							  section->offset, section->size };
	elf_table__write(image->bytes, image->table_offset, &image->header, entries, count);
}

struct error *debug_image__new(const struct elf_file *file, int parts, struct debug_image **image)
{
	AUTO(debug_image) struct debug_image *new = NEW(struct debug_image);

	TRY(debug_image__find_sections(new, file->elf, parts));
	TRY(debug_image__lay_out(new, file));
	TRY(debug_image__inflate(new));
	if (new->header.e_type == ET_REL)
		TRY(debug_image__relocate(new, file));
	debug_image__correct_lines(new, parts);
	debug_image__write_table(new);
	*image = TAKE(new);
	return NULL;
}

void debug_image__free(struct debug_image *image)
{
	if (!image)
		return;
	if (image->bytes)
		munmap(image->bytes, image->size);
	vec__free(&image->line_tables);
	free(image);
}

bool debug_image__needs_alt(const struct debug_image *image)
{
	return image->needs_alt;
}

void debug_image__read_lines(const struct debug_image *image, uint64_t offset,
			     struct line_rows *rows)
{
	size_t after = vec__upper_bound(&image->line_tables, offset, offset);
	const struct line_table *table = after ? &image->line_tables.items[after - 1] : NULL;

	if (table && table->offset == offset)
		line_rows__read(rows, table, image->header.e_type == ET_REL);
	else
		rows->is_damaged = true;
}

struct error *debug_image__begin(const struct debug_image *image, Dwarf **dwarf)
{
	Elf *elf = elf_memory((char *)image->bytes, image->size);

	if (!elf)
		return error__new("%s", elf_errmsg(-1));
	*dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (*dwarf)
		return NULL;
	elf_end(elf);
	return error__new("%s", dwarf_errmsg(-1));
}

void debug_image__end(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);

	dwarf_end(dwarf);
	elf_end(elf);
}
