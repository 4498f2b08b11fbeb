/* Changes to a copy of .debug_line before libdw reads it. Each stops at a unit that is damaged. */
#pragma once

#include <gelf.h>

#include "util/base/compiler.h"

/*
 * A linker leaves the line programs of the code that it discards, and lets them start at address 0.
 * libdw would sort their rows in among the live ones, which in a PIE start as low as 4 KB. This
 * moves them far above any code.
 */
void line_tables__move_dead_code(const GElf_Ehdr *header, void *section, size_t size);

/* To list a unit's files, libdw would decode all its rows. This ends each at its header. */
void line_tables__cut_programs(const GElf_Ehdr *header, void *section, size_t size);
