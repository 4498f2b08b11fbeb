/* The code symbols of ELF files. Their names point into the files, which must outlive them. */
#pragma once

#include "util/symbol/binary.h"
#include "util/symbol/symtab.h"

/* A file called @shared may be in use on another thread: it is read through a view of its own. */

/* Indirect functions, each at its resolver's address. */
struct ifuncs VEC_MEMBERS(struct candidate);

/* Adds those of .symtab, or failing that of .dynsym. @ifuncs also gets the indirect ones. */
void elf_symbols__read(const struct binary *shared, struct symtab *symtab, struct ifuncs *ifuncs);

/* The value of any symbol, code or not. */
bool elf_symbols__value(const struct binary *shared, const char *wanted, uint64_t *value);

/* Adds NAME@plt for each stub. Debug files hold no stubs, so @shared is the one that ran. */
void elf_symbols__read_plt(const struct binary *shared, const struct ifuncs *ifuncs,
			   struct symtab *symtab);

/* A symbol section with its strings. */
struct elf_table {
	Elf_Data *entries;
	const char *strings;
	size_t strings_size;
};

bool elf_table__open(struct elf_table *table, const struct binary *binary, Elf_Scn *section);

/* Reads entry @index and returns its name; NULL past the end. */
const char *elf_table__read(const struct elf_table *table, size_t index, GElf_Sym *symbol);
