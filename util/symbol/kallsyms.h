/* The kernel's symbol list, as /proc/kallsyms gives it: "ADDRESS TYPE NAME[\t[MODULE]]". */
#pragma once

#include "util/symbol/symtab.h"

enum { LARGEST_KALLSYMS = 256 << 20 };

/* The kernel's list does not say where a module starts, so we add a symbol of this name to it. */
#define KALLSYMS_MODULE_START "__module_start"

struct module_symbol {
	const char *module;
	struct candidate candidate;
};

/* Some dozens of the kernel's own lines, which are parsed only if an address falls among them. */
struct kallsyms_part {
	uint64_t start; /* the lowest address that it answers for */
	const char *lines;
	struct symtab *symtab; /* NULL until then */
};

/* A zeroed one is empty. */
struct kallsyms {
	VEC(struct kallsyms_part) parts;
	VEC(struct module_symbol) modules;
	uint64_t text, stext; /* the addresses of _text and _stext, or 0 */

	const char *lines, *end; /* of the whole list */
	bool is_mapped;
	struct strbuf contents; /* holds the list otherwise */
	struct arena names;
};

struct error *kallsyms__read(struct kallsyms *kallsyms, const char *path);

/* The same for a list that is in @kallsyms->contents. Lines that make no sense are skipped. */
void kallsyms__index(struct kallsyms *kallsyms);

/* The kernel's own symbol that covers @address, or NULL. */
const struct symbol *kallsyms__find(struct kallsyms *kallsyms, uint64_t address);

/* The symbols of one of the parts. */
const struct symtab *kallsyms__part(struct kallsyms *kallsyms, size_t index);

/* Whether it lacks the kernel's own symbols, and whether that is as their addresses are hidden. */
bool kallsyms__is_empty(struct kallsyms *kallsyms);
bool kallsyms__is_hidden(const struct kallsyms *kallsyms);

/* What addresses in the kernel count from: _text, or _stext in a list that lacks it. */
struct kernel_start {
	uint64_t address; /* 0 if the list has neither, or hides addresses */
	bool is_stext;
};

/* Quick: only the top of the list is read. */
struct kernel_start kallsyms__start_of(const char *path);

/* Where the module's code was loaded, or 0 if it is not listed. @recorded helps, and may be 0. */
uint64_t kallsyms__module_start(const struct kallsyms *kallsyms, const char *module,
				uint64_t recorded);

/* Adds the module's symbols, at their offsets from @start. */
void kallsyms__add_module(const struct kallsyms *kallsyms, const char *module, uint64_t start,
			  struct symtab *symtab);

void kallsyms__deinit(struct kallsyms *kallsyms);
