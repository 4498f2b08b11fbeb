/* The kernel's symbol list, as /proc/kallsyms gives it: "ADDRESS TYPE NAME[\t[MODULE]]". */
#pragma once

#include "util/symbol/symtab.h"

enum { LARGEST_KALLSYMS = 256 << 20 };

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

/* The address of _text, or 0. Quick: only the top of the list is read. */
uint64_t kallsyms__text_of(const char *path);

/* Parses @kallsyms->contents in place. Lines that make no sense are skipped. */
void kallsyms__parse(struct kallsyms *kallsyms);

/* Where the module's code was loaded, or 0 if it is not listed. */
uint64_t kallsyms__module_start(const struct kallsyms *kallsyms, const char *module);

/* Adds the module's symbols, at their offsets from its start. */
void kallsyms__add_module(const struct kallsyms *kallsyms, const char *module,
			  struct symtab *symtab);

void kallsyms__deinit(struct kallsyms *kallsyms);
