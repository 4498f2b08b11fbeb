/*
 * A linker leaves the line programs of the code that it discards, and lets them start at address 0.
 * libdw sorts their rows in among the live ones, which in a PIE start as low as 4 KB.
 */
#pragma once

#include <gelf.h>

#include "util/base/compiler.h"

/* Quick; false only if a .debug_line section has none. */
bool dead_lines__suspected(const GElf_Ehdr *header, const void *section, size_t size);

/* Moves them far above any code. It stops at the first unit that is damaged. */
void dead_lines__move_away(const GElf_Ehdr *header, void *section, size_t size);
