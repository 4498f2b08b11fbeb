#include "util/symbol/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/decompress.h"

static bool holds_range(const struct binary *binary, uint64_t offset, uint64_t size)
{
	return offset <= binary->size && size <= binary->size - offset;
}

bool binary__next_section(const struct binary *binary, struct section *section)
{
	Elf *elf = binary->file.elf;
	const GElf_Shdr *header = &section->header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((section->scn = elf_nextscn(elf, section->scn))) {
		if (!gelf_getshdr(section->scn, &section->header))
			continue;
		section->name = elf_strptr(elf, names, header->sh_name);
		if (section->name && (header->sh_type == SHT_NOBITS ||
				      holds_range(binary, header->sh_offset, header->sh_size)))
			return true;
	}
	return false;
}

/* The kernel packs a module's code sections in order, without those that it frees after init. */
static void lay_out_module_section(struct binary *binary, const struct section *section)
{
	const GElf_Shdr *header = &section->header;
	const struct segment *last = binary->segments.len ? vec__last(&binary->segments) : NULL;
	uint64_t end = last ? last->address + last->size : 0;

	if (text__starts_with(section->name, ".init"))
		return;
	vec__push(&binary->segments,
		  (struct segment){
			  .offset = header->sh_offset,
			  .address = roundup(end, MAX(header->sh_addralign, 1)),
			  .size = header->sh_size,
			  .file_size = header->sh_type == SHT_NOBITS ? 0 : header->sh_size,
			  .section = elf_ndxscn(section->scn),
			  .executable = true,
		  });
}

/* A name, a zero byte, and a build id. */
static void read_altlink(struct binary *binary, const uint8_t *bytes, size_t size)
{
	const uint8_t *end = memchr(bytes, '\0', size);

	if (!end)
		return;
	binary->altlink = (const char *)bytes;
	binary->alt_id = build_id__from(end + 1, bytes + size - (end + 1));
}

static bool is_marked_pie(const struct section *dynamic)
{
	Elf_Data *data = elf_getdata(dynamic->scn, NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_FLAGS_1)
			return entry.d_un.d_val & DF_1_PIE;
	return false;
}

static void read_section(struct binary *binary, const struct section *section)
{
	const GElf_Shdr *header = &section->header;
	bool is_code = header->sh_flags & SHF_EXECINSTR;

	if (is_code && binary->is_module)
		lay_out_module_section(binary, section);
	if (is_code && !binary->is_module && !strcmp(section->name, ".text"))
		binary->text = (struct segment){
			header->sh_offset, header->sh_addr, header->sh_size,
			.file_size = header->sh_type == SHT_NOBITS ? 0 : header->sh_size
		};
	if (header->sh_type == SHT_NOBITS || !header->sh_size)
		return;
	binary->has_code |= is_code;
	binary->has_go |= !strcmp(section->name, ".go.buildinfo") ||
			  text__ends_with(section->name, ".gopclntab");
	binary->is_program |= header->sh_type == SHT_DYNAMIC && is_marked_pie(section);
	binary->has_symtab |= header->sh_type == SHT_SYMTAB;
	binary->has_dwarf |= !strcmp(section->name, ".debug_info") ||
			     !strcmp(section->name, ".zdebug_info");
	if (!strcmp(section->name, ".gnu_debugaltlink")) {
		read_altlink(binary, binary->bytes + header->sh_offset, header->sh_size);
	} else if (!strcmp(section->name, ".gnu_debugdata")) {
		binary->mini_debug_info = binary->bytes + header->sh_offset;
		binary->mini_debug_info_size = header->sh_size;
	}
}

static void read_segments(struct binary *binary, bool has_sections)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->file.elf, i, &header); i++) {
		struct segment segment = { header.p_offset, header.p_vaddr, header.p_memsz,
					   .executable = header.p_flags & PF_X };

		binary->has_interpreter |= header.p_type == PT_INTERP;
		binary->is_program |= header.p_type == PT_INTERP;
		if (header.p_type != PT_LOAD)
			continue;
		if (holds_range(binary, header.p_offset, header.p_filesz))
			segment.file_size = header.p_filesz;
		binary->has_code |= !has_sections && segment.executable && segment.file_size;
		vec__push(&binary->segments, segment);
	}
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct error *read_facts(struct binary *binary)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	GElf_Ehdr header;
	const void *id;

	pthread_once(&once, start_libelf);

	Elf *elf = binary->file.elf = elf_memory((char *)binary->bytes, binary->size);

	if (!elf || !gelf_getehdr(elf, &header))
		return error__new("not an ELF file");
	if (!holds_range(binary, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
		return error__new("the file is cut short");
	binary->is_module = header.e_type == ET_REL;
	binary->is_program = header.e_type == ET_EXEC;
	binary__for_each_section(section, binary)
		read_section(binary, &section);
	read_segments(binary, header.e_shoff);
	binary->debuglink = dwelf_elf_gnu_debuglink(elf, &binary->debuglink_crc);

	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);

	if (id_size > 0) {
		binary->build_id = build_id__from(id, id_size);
		binary->uncut_id = build_id__uncut_text(id, id_size);
	}
	return NULL;
}

static void release_bytes(struct binary *binary)
{
	if (binary->storage == BYTES_MAPPED)
		munmap((void *)binary->bytes, binary->size);
	else if (binary->storage == BYTES_ALLOCATED)
		free((void *)binary->bytes);
}

static void adopt_bytes(struct binary *binary, struct strbuf *contents)
{
	release_bytes(binary);
	binary->storage = BYTES_ALLOCATED;
	binary->is_mapping = false;
	binary->size = contents->len;
	binary->bytes = (uint8_t *)TAKE(contents->items);
}

static struct error *unpack(struct binary *binary)
{
	SCOPED(strbuf) struct strbuf contents = { 0 };

	if (decompress__recognises(binary->bytes, binary->size)) {
		TRY(decompress(binary->bytes, binary->size, &contents));
		adopt_bytes(binary, &contents);
		free((void *)TAKE(binary->file.path));
	}
	return read_facts(binary);
}

static struct error *map_bytes(struct binary *binary, int fd, const char *path)
{
	void *bytes = mmap(NULL, binary->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return error__system(errno, "%s", path);
	binary->storage = BYTES_MAPPED;
	binary->is_mapping = true;
	binary->bytes = bytes;
	binary->size = binary->status.st_size;
	return NULL;
}

struct error *binary__open(const char *path, struct binary **binary)
{
	AUTO(binary) struct binary *new = NEW(struct binary);
	AUTO_CLOSE int fd = -1;
	long generation = 0;

	TRY(file__open_regular(path, &fd, &new->status));
	if (new->status.st_size < EI_NIDENT)
		return error__new("%s: not an ELF file", path);
	if (!ioctl(fd, FS_IOC_GETVERSION, &generation))
		new->generation = generation;
	new->file.path = mem__strdup(path);
	/* An archive from a machine whose clock runs ahead gives files a time in the future. */
	new->file.mtime_ns = MIN(file__mtime_ns(&new->status), file__ctime_ns(&new->status));
	TRY(map_bytes(new, fd, path));
	TRY(error__wrap(unpack(new), "%s", path));
	*binary = TAKE(new);
	return NULL;
}

struct error *binary__from_bytes(const void *bytes, size_t size, struct binary **binary)
{
	AUTO(binary) struct binary *new = NEW(struct binary);

	new->storage = BYTES_ALLOCATED;
	new->bytes = mem__dup(bytes, size);
	new->size = size;
	TRY(unpack(new));
	*binary = TAKE(new);
	return NULL;
}

struct binary *binary__share(const struct binary *original)
{
	struct binary *view = mem__dup(original, sizeof(*original));

	view->storage = BYTES_BORROWED;
	view->file.elf = mem__check(elf_memory((char *)view->bytes, view->size));
	view->file.path = original->file.path ? mem__strdup(original->file.path) : NULL;
	return view;
}

void binary__free(struct binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->file.elf);
	free((void *)binary->file.path);
	if (binary->storage != BYTES_BORROWED)
		vec__free(&binary->segments);
	release_bytes(binary);
	free(binary);
}

bool binary__is_at(const struct binary *binary, const char *path)
{
	struct stat now;

	return !stat(path, &now) && file__is_unchanged(&binary->status, &now);
}

int binary__lease(const struct binary *binary)
{
	return binary->is_mapping && binary->file.path ? file__lease(binary->file.path) : -1;
}

static struct build_id hash_of(const void *bytes, size_t size)
{
	XXH128_canonical_t hash;

	XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes, size));
	return build_id__from(&hash, sizeof(hash));
}

/* A file is written from its start, where a build id lies. Without one, any byte may differ. */
static struct build_id fingerprint(const struct binary *binary)
{
	enum { HEAD = 4096 };

	return hash_of(binary->bytes,
		       binary->build_id.size ? MIN(binary->size, HEAD) : binary->size);
}

void binary__pin(struct binary *binary)
{
	binary->pinned_fingerprint = fingerprint(binary);
	binary->pinned_layout = binary__layout(binary);
}

static bool holds_pinned_bytes(const struct binary *binary, const struct binary *pinned)
{
	struct build_id now = fingerprint(binary);

	return build_id__equal(&now, &pinned->pinned_fingerprint) &&
	       binary__layout(binary) == pinned->pinned_layout;
}

bool binary__is_intact(const struct binary *binary)
{
	return !binary->pinned_fingerprint.size ||
	       (binary->file.path && binary__is_at(binary, binary->file.path)) ||
	       holds_pinned_bytes(binary, binary);
}

bool binary__is_same_as(const struct binary *binary, const struct binary *pinned)
{
	return file__is_unchanged(&pinned->status, &binary->status) ||
	       holds_pinned_bytes(binary, pinned);
}

struct build_id binary__content_hash(const struct binary *binary)
{
	if (!binary->build_id.size && binary->pinned_fingerprint.size)
		return binary->pinned_fingerprint;
	return hash_of(binary->bytes, binary->size);
}

/* Recordings hold it, so it must never change. */
uint64_t binary__layout(const struct binary *binary)
{
	enum { PIECES = 16, PIECE_SIZE = 1024 };
	const struct segment *text = &binary->text;
	uint64_t place[] = { htole64(text->offset), htole64(text->address), htole64(text->size) };
	uint64_t hash = XXH3_64bits(place, sizeof(place));

	if (!text->file_size)
		return 0;
	for (uint64_t i = 0; i < PIECES; i++) {
		uint64_t at = text->size / PIECES * i;

		hash = XXH3_64bits_withSeed(binary->bytes + text->offset + at,
					    MIN(PIECE_SIZE, text->size - at), hash);
	}
	return hash ?: 1;
}

const struct segment *binary__segment_at_address(const struct binary *binary, uint64_t address)
{
	vec__for_each(segment, &binary->segments)
		if (address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

const struct segment *binary__segment_at_offset(const struct binary *binary, uint64_t offset)
{
	vec__for_each(segment, &binary->segments)
		if (offset - segment->offset < segment->file_size)
			return segment;
	return NULL;
}

const uint8_t *binary__contents(const struct binary *binary, uint64_t address, size_t *size)
{
	const struct segment *segment = binary__segment_at_address(binary, address);

	if (!segment)
		return NULL;
	*size = MIN(*size, segment->file_size - (address - segment->address));
	return binary->bytes + segment->offset + (address - segment->address);
}

bool elf_file__was_overwritten(const struct elf_file *file)
{
	const struct binary *binary = (const struct binary *)file;
	const struct stat *then = &binary->status;
	struct stat now;

	return binary->is_mapping && file->path && !stat(file->path, &now) &&
	       file__is_same(then, &now) &&
	       (then->st_size != now.st_size || file__mtime_ns(then) != file__mtime_ns(&now));
}

uint64_t elf_file__section_address(const struct elf_file *file, size_t index)
{
	const uint64_t out_of_reach = UINT64_C(1) << 40; /* for code that is freed after init */
	const struct binary *binary = (const struct binary *)file;
	GElf_Shdr header;

	vec__for_each(segment, &binary->segments)
		if (segment->section == index)
			return segment->address;
	if (gelf_getshdr(elf_getscn(file->elf, index), &header) && header.sh_flags & SHF_EXECINSTR)
		return out_of_reach;
	return 0;
}

bool elf_file__map_copy(const struct elf_file *file, void *address)
{
	const struct binary *binary = (const struct binary *)file;
	AUTO_CLOSE int fd = -1;
	struct stat now;

	/* Other bytes were decompressed, or must outlast a change to the file. */
	return binary->is_mapping && file->path &&
	       succeeded(file__open_regular(file->path, &fd, &now)) &&
	       file__is_unchanged(&binary->status, &now) &&
	       mmap(address, binary->size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) != MAP_FAILED;
}
