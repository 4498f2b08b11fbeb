/*
 * An ELF file in memory, and the facts that choose among files. It holds no descriptor. The facts
 * never change, so any thread may read them; @file.elf serves one thread at a time.
 */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "util/symbol/dso.h"

/* Part of the file as it is loaded: a PT_LOAD, or a code section of a kernel module. */
struct segment {
	uint64_t offset, address;
	uint64_t size; /* in memory */
	uint64_t file_size;
	uint32_t section; /* in a module */
	bool executable;
};

struct binary {
	struct elf_file file;
	const uint8_t *bytes;
	size_t size;
	enum { BYTES_BORROWED, BYTES_MAPPED, BYTES_ALLOCATED } storage;
	bool is_mapping; /* @bytes stay the file's own pages, borrowed or not */
	struct stat status; /* zero if it came from no file */
	uint32_t generation; /* of the inode; 0 if the file system has none */

	struct build_id build_id;
	struct build_id_text uncut_id;
	struct build_id pinned_fingerprint; /* from binary__pin(); or none */
	uint64_t pinned_layout; /* binary__layout() at that time */
	bool is_module, is_program, has_interpreter, has_go;
	bool has_code, has_symtab, has_dwarf;
	struct segment text; /* the section; zero if there is none */
	VEC(struct segment) segments;
	const char *debuglink; /* or NULL */
	uint32_t debuglink_crc;
	const char *altlink; /* the name of dwz's file, or NULL */
	struct build_id alt_id;
	const uint8_t *mini_debug_info; /* or NULL */
	size_t mini_debug_info_size;
};

/* Maps the file, or decompresses it. */
struct error *binary__open(const char *path, struct binary **binary);

/* Takes a copy of @bytes, or decompresses them. */
struct error *binary__from_bytes(const void *bytes, size_t size, struct binary **binary);

/* Another view of @original, which must outlive it, for another thread. */
struct binary *binary__share(const struct binary *original);

void binary__free(struct binary *binary);
DEFINE_AUTO(binary);

/* Whether @path still leads to this very file, unchanged. */
bool binary__is_at(const struct binary *binary, const char *path);

/* file__lease(), if a writer could change the bytes; or -1. */
int binary__lease(const struct binary *binary);

/* Notes what the file holds now, in case it is overwritten. */
void binary__pin(struct binary *binary);

/* False if the bytes are no longer those that were pinned. */
bool binary__is_intact(const struct binary *binary);

/* Whether @binary has the contents that @pinned had. */
bool binary__is_same_as(const struct binary *binary, const struct binary *pinned);

/* Stands in for a build id where there is none. */
struct build_id binary__content_hash(const struct binary *binary);

/*
 * patchelf and BOLT move code and keep the build id. This tells such files apart, and is the same
 * once one is stripped: it is a hash of where .text lies, and of pieces of it. 0 if it has none.
 */
uint64_t binary__layout(const struct binary *binary);

/* NULL if no segment holds it. */
const struct segment *binary__segment_at_address(const struct binary *binary, uint64_t address);
const struct segment *binary__segment_at_offset(const struct binary *binary, uint64_t offset);

/* The bytes at @address, with @size cut to what is there; or NULL. */
const uint8_t *binary__contents(const struct binary *binary, uint64_t address, size_t *size);

struct section {
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name;
};

/* Steps @section, which starts zeroed, to the next one that can be read. */
bool binary__next_section(const struct binary *binary, struct section *section);

#define binary__for_each_section(each, binary) \
	for (struct section each = { 0 }; binary__next_section(binary, &(each));)
