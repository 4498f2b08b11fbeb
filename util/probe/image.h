/* What probes go into: a program, a library, the kernel or a module. Addresses are the file's. */
#pragma once

#include "arch/registers.h"
#include "util/dwarf/debuginfo.h"
#include "util/unwind/cfi.h"

/* The kernel takes no path with one of these in it. */
#define PROBE_PATH_SEPARATORS " \t\n\v\f\r#"

enum image_kind { IMAGE_USER, IMAGE_KERNEL, IMAGE_MODULE };

struct image_symbol {
	const char *name;
	uint64_t start, end;
	bool is_indirect; /* it only chooses the function that calls will reach */
	bool is_global;
};

struct image {
	enum image_kind kind;
	char *name; /* the real path of a user's file; the kernel's name for a module */
	const struct arch *arch; /* NULL if we do not know it */
	Elf *elf; /* NULL for a kernel of which we have only kallsyms */
	VEC(struct image_symbol) symbols; /* of functions, by address, with all their aliases */
	uint64_t kernel_text, kernel_stext; /* the addresses of _text and _stext, or 0 */
	const char *alias; /* another path of a user's file, to give to the kernel; or NULL */
	bool is_go, is_sanitised;
	bool leaves_frames; /* it throws exceptions or switches stacks */

	struct debuginfo *debuginfo; /* or NULL */
	struct error *no_debuginfo; /* why, if so */

	struct dsos *dsos;
	struct dso *dso;
	struct cfi cfi;
	struct Dwfl *module_loader;
	Dwarf_CFI *module_cfi;
	struct arena names;
};

/* @name is a path; or NULL for the running kernel; or the name of an installed module. */
struct error *image__open(enum image_kind kind, const char *name, struct feedback *feedback,
			  struct image **result);
void image__free(struct image *image);
DEFINE_AUTO(image);

/* Fails, with the way to get some, if the image has no debug info. */
struct error *image__need_debuginfo(const struct image *image, const char *purpose);

/* Adds to @error, about something that was not found, that split debug info is missing. */
struct error *image__note_missing_dwo(const struct image *image, struct error *error);

/* The flow, length and target of the instruction at @address. Fails if we cannot tell. */
bool image__decode(struct image *image, uint64_t address, struct effect *effect);

/* The function around @address, whether or not it has a name. NULL for a stub of the PLT. */
const struct symbol *image__code_at(struct image *image, uint64_t address);

/* Where the instruction that holds @address starts; 0 if we cannot tell. */
uint64_t image__instruction_start(struct image *image, uint64_t address);

/* The slot through which a library reaches its variable at @address, which may have moved; or 0. */
uint64_t image__got_slot(const struct image *image, uint64_t address);

/*
 * The address of the global or static variable whose symbol is @name; 0 unless there is just one.
 */
uint64_t image__variable_address(const struct image *image, const char *name);

/* NULL if there is none. */
const struct image_symbol *image__symbol_at(const struct image *image, uint64_t address);
const struct image_symbol *image__symbol_named(const struct image *image, const char *name);

/* The call frame information that covers @address, or NULL. */
Dwarf_CFI *image__cfi_at(struct image *image, uint64_t address);
