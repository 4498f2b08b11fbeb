#pragma once

#include <gelf.h>
#include <stdbool.h>

/* Fails if @elf has no section of that name, or none with contents, as in a debug file. */
bool elf__find_section(Elf *elf, const char *wanted, GElf_Shdr *header);
