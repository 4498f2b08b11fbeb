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

/* A zeroed one is empty. */
struct kallsyms {
	struct symtab kernel; /* empty if the addresses were hidden */
	VEC(struct module_symbol) modules;
	uint64_t text, stext; /* the addresses of _text and _stext, or 0 */
	struct strbuf contents;
};

struct error *kallsyms__read(struct kallsyms *kallsyms, const char *path);

/* What addresses in the kernel count from: _text, or _stext in a list that lacks it. */
struct kernel_start {
	uint64_t address; /* 0 if the list has neither, or hides addresses */
	bool is_stext;
};

/* Quick: only the top of the list is read. */
struct kernel_start kallsyms__start_of(const char *path);

/* Parses @kallsyms->contents in place. Lines that make no sense are skipped. */
void kallsyms__parse(struct kallsyms *kallsyms);

/* Where the module's code was loaded, or 0 if it is not listed. @recorded helps, and may be 0. */
uint64_t kallsyms__module_start(const struct kallsyms *kallsyms, const char *module,
				uint64_t recorded);

/* Adds the module's symbols, at their offsets from @start. */
void kallsyms__add_module(const struct kallsyms *kallsyms, const char *module, uint64_t start,
			  struct symtab *symtab);

void kallsyms__deinit(struct kallsyms *kallsyms);
