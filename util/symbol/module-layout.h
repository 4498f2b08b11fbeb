/*
 * Where a module's code sections lie once it is loaded. Mostly that follows from its file. But on
 * arm64 and RISC-V the kernel grows the section .plt, by an amount that depends on its own
 * configuration, and so moves all that comes after.
 */
#pragma once

#include "util/symbol/binary.h"
#include "util/symbol/symtab.h"

bool module__moves_at_load(const struct binary *module);

/*
 * Puts each section that moves where @loaded, the kernel's list of the module's symbols, has one of
 * its functions. A section with none gets no address. No other thread may be using @module.
 */
void module__place_sections(struct binary *module, const struct symtab *loaded);
