/* Writes the headers that make a range of memory an ELF file with nothing but sections. */
#pragma once

#include <gelf.h>

#include "util/base/error.h"

struct elf_table_entry {
	const char *name;
	uint64_t offset, size; /* of its contents in that range */
};

/* The most room that the table of @count sections takes. Names are at most 31 bytes long. */
#define ELF_TABLE_SIZE(count) (((count) + 2) * (sizeof(Elf64_Shdr) + 32))

/*
 * Writes the table at @file + @offset, which is a multiple of 8, and the ELF header at @file. The
 * class, byte order, type and machine are those of @model.
 */
void elf_table__write(uint8_t *file, uint64_t offset, const GElf_Ehdr *model,
		      const struct elf_table_entry *entries, size_t count);
