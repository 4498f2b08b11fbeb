/* A kernel module is not linked, so its DWARF means nothing until its relocations are applied. */
#pragma once

#include "util/symbol/dso.h"

/* Applies those of @file's section @index to @bytes, a copy of that section. */
struct error *relocate_section(const struct elf_file *file, size_t index, uint8_t *bytes,
			       size_t size);
