/*
 * A dso is one version of one piece of code: a binary, the kernel, a module, a process's JIT code.
 * A place in it is an *offset*, which does not depend on where or when the dso was mapped.
 *
 * Files are found and read on first use, and only the file that ran is ever used. Different dsos
 * may be used from different threads, but each by one at a time. None holds a descriptor open.
 */
#pragma once

#include <libelf.h>

#include "util/base/feedback.h"
#include "util/data/header.h"

/* Zeroed means the defaults. The strings must outlive the dsos. */
struct symbol_config {
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	const char *guest_kallsyms, *guest_modules, *guest_mount, *guest_vmlinux;
	bool ignore_vmlinux; /* the kernel's names come from its list of symbols */
	bool no_demangle;
	bool full_source_paths;
	bool library_inlines; /* what is inlined from the toolchain's sources keeps its self time */
	bool own_code; /* stacks hold only the user's own functions */
	bool no_language_frames; /* stacks stay native, with an interpreter's own frames */
};

/* Each has a row of traits; see kinds.h. */
enum dso_kind {
	DSO_FILE, /* offsets are file offsets */
	DSO_VDSO,
	DSO_JIT,
	DSO_KERNEL,
	DSO_MODULE,
	DSO_MEMORY, /* a mapping with no code that we could name, such as [stack] */
	DSO_SOURCE, /* a source file of a language such as Python; offsets hold lines */
};

/* Lives as long as its dso. */
struct symbol {
	uint64_t start, end; /* addresses, as dso__address() gives them */
	const char *name; /* mangled */
};

/* Where a function is in the source. What is unknown is NULL or 0. */
struct declaration {
	const char *name; /* with its scopes; only where the function's mangled name says less */
	const char *signature; /* that, with parameters as the source spells them */
	const char *file;
	uint32_t line, column;
};

/* What the name of a symbol says about its function. The strings live as long as the symbol. */
struct function_identity {
	const char *whole; /* the name, less what marks a part of the function or a JIT's tier */
	const char *stem; /* the mangled form of the name to show */
	const char *unit; /* the source file of a static symbol, or NULL */
	struct declaration declaration;
	bool is_part;
	bool is_unique; /* no other function of the dso has this name and place */
	bool spans_processes; /* nor has any in another dso of its name */
	bool is_vague; /* debug info has a better name */
	bool shows_place; /* its file and line are part of its name */
};

/* One level of an inline chain. */
struct source_frame {
	const char *function; /* mangled if it has a linkage name; NULL if unknown */
	const char *file; /* NULL if unknown */
	uint32_t line; /* 0 if unknown */
	const struct declaration *declaration; /* of the function; NULL if unknown */
};

struct source_frames VEC_MEMBERS(struct source_frame);

/* Appends a frame whose padding is zero, so that chains can be compared as bytes. */
static inline void source_frames__add(struct source_frames *frames, const char *function,
				      const char *file, uint32_t line)
{
	struct source_frame *frame = vec__extend(frames, 1);

	frame->function = function;
	frame->file = file;
	frame->line = line;
}

struct map {
	uint64_t start, end;
	uint64_t bias; /* an address minus its offset */
	struct dso *dso;
};

struct map_vec VEC_MEMBERS(struct map);

/*
 * All the dsos of one or more recordings. A build id makes one dso of files in different
 * recordings, whatever their paths; copies in one recording keep their own names.
 */
struct dsos;

struct dsos *dsos__new(const struct symbol_config *config, struct feedback *feedback);
void dsos__free(struct dsos *dsos);
DEFINE_AUTO(dsos);

/* The map for a RECORD_MAPPING. @header is its recording's, or NULL if it is happening now. */
struct map dsos__map(struct dsos *dsos, const struct header *header, const struct record *record);

/*
 * Whether @mapping, over @old, is a copy of its code that a loader has put in its place. @code is
 * then the part of @old that still holds.
 */
bool map__is_copied_by(const struct map *old, const struct mapping *mapping, struct map *code);

/* The map for a RECORD_KSYMBOL, such as a BPF program. */
struct map dsos__map_ksymbol(struct dsos *dsos, const struct record *record);

/* The offsets that stand for @function: the map's start plus a line. */
struct map dsos__map_function(struct dsos *dsos, const struct language_function *function);

/* Takes hold of the file behind a mapping that is happening now. Any thread may call it. */
void dsos__hold(struct dsos *dsos, const struct record *record);

/* Appends the maps of a guest kernel that the recording does not describe, from the options. */
void dsos__map_guest(struct dsos *dsos, const struct header *header, uint32_t pid,
		     struct map_vec *maps);

const struct symbol_config *dsos__config(const struct dsos *dsos);

/* Dsos are numbered from 0 as they appear. */
uint32_t dsos__count(const struct dsos *dsos);
struct dso *dsos__at(const struct dsos *dsos, uint32_t id);

/* The dso for a file that the user names. */
struct error *dsos__open_file(struct dsos *dsos, const char *path, struct dso **dso);

/* The offset of @address at @time. Only in a DSO_JIT, whose code moves, does the time matter. */
uint64_t map__offset(const struct map *map, uint64_t address, uint64_t time);

uint32_t dso__id(const struct dso *dso);
enum dso_kind dso__kind(const struct dso *dso);
const char *dso__path(const struct dso *dso); /* as `script` shows it */
const char *dso__name(const struct dso *dso); /* as `report` shows it */
const struct build_id *dso__build_id(const struct dso *dso);

/* Starts reading @dso's symbols on another thread, because they will be wanted. */
void dso__prefetch_symbols(struct dso *dso);

/* The address that the dso's symbols, DWARF and CFI use for @offset, and the reverse. */
uint64_t dso__address(struct dso *dso, uint64_t offset);
bool dso__offset(struct dso *dso, uint64_t address, uint64_t *offset);

/* NULL if no symbol covers @address. */
const struct symbol *dso__find_symbol(struct dso *dso, uint64_t address);

/* The extent that an FDE gives the function at @address. Its name is empty. Or NULL. */
const struct symbol *dso__find_unnamed(struct dso *dso, uint64_t address);

/* The first of those two, or else an extent that the instructions suggest; or NULL. */
const struct symbol *dso__find_extent(struct dso *dso, uint64_t address);

/* The other functions that may have been running at the addresses of @symbol. */
const struct symbol *dso__twins(struct dso *dso, const struct symbol *symbol, size_t *count);

/* @symbol is one of @dso's, or holds only the name of a function that is inlined there. */
struct function_identity dso__identify(struct dso *dso, const struct symbol *symbol);

/* All symbols, PLT stubs included, by address. */
const struct symbol *dso__symbols(struct dso *dso, size_t *count);

/* The name to show for @mangled, a name in @dso. Lives as long as both. */
const char *dso__demangle(struct dso *dso, const char *mangled);

/* The same, with its parameters. */
const char *dso__signature(struct dso *dso, const char *mangled);

/* The code at @address, with @size cut to what is there; NULL if we do not have it. */
const uint8_t *dso__code(struct dso *dso, uint64_t address, size_t *size);

/* The same for the one instruction there. @length is 0 if we cannot tell what that is. */
const uint8_t *dso__instruction(struct dso *dso, uint64_t address, size_t *length);

/* Whether its binary is a program and not a library, and whether it is linked statically. */
bool dso__is_program(struct dso *dso);
bool dso__is_static(struct dso *dso);

/* NULL unless it has code from Go; see go-table.h. */
const struct go_table *dso__go_table(struct dso *dso);

/* The EM_ number of its code, or 0 if that is unknown. */
uint16_t dso__elf_machine(struct dso *dso);

/*
 * An ELF file, and a path under which other programs can read it. It is mapped read-only, so libelf
 * must not be asked to inflate its sections, as dwarf_begin_elf() does.
 */
struct elf_file {
	Elf *elf;
	const char *path; /* NULL if it exists only in memory */
	uint64_t mtime_ns; /* when it was built, as far as the file says; or 0 */
};

/* Whether what we read is no longer what we opened, as after a cp over the file. */
bool elf_file__was_overwritten(const struct elf_file *file);

/* Where a module's section lies: code as the kernel lays it out, and any other section at 0. */
uint64_t elf_file__section_address(const struct elf_file *file, size_t index);

/*
 * Maps a private, writable copy of the whole file over the pages at @address. Fails if the file is
 * no longer at its path, or never was.
 */
bool elf_file__map_copy(const struct elf_file *file, void *address);

/* The binary that ran, the file with its DWARF (perhaps the same), and dwz's; or NULL. */
const struct elf_file *dso__binary(struct dso *dso);
const struct elf_file *dso__debug_file(struct dso *dso);
const struct elf_file *dso__alt_debug_file(struct dso *dso);

/*
 * Appends what the dso knows of @address without DWARF, innermost first: all but the last frame are
 * inlined. The strings live as long as its symbols.
 */
void dso__source(struct dso *dso, uint64_t address, struct source_frames *frames);

enum dso_trouble {
	DSO_FINE,
	DSO_STRIPPED, /* only exported symbols, or none */
	DSO_MISSING,
	DSO_MISMATCHED, /* the file at its path is not the one that ran */
	DSO_HIDDEN, /* kernel addresses are hidden from this user */
};

/* Why names may be missing. @explanation gives the cause and the fix, without the dso's name. */
enum dso_trouble dso__trouble(struct dso *dso, const char **explanation);

/* Why the names that it does have could not be verified; or NULL. */
const char *dso__doubt(struct dso *dso);

/* A place where the dso's files were sought. */
struct dso_attempt {
	const char *place;
	const char *outcome; /* what it was used for, or why it was not */
	bool used;
	bool lacks_code; /* it may still hold debug info */
};

const struct dso_attempt *dso__attempts(struct dso *dso, size_t *count);
