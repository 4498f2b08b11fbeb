/*
 * Calls into libraries that bypass the PLT, as those of code built with -fno-plt do. The loader
 * lets the agent redirect only the PLT's relocations, so the agent makes these look like them.
 */
#pragma once

#include <gelf.h>

#include "util/base/vec.h"

/*
 * Appends the addresses of the relocations whose slots are only ever called through. Code that also
 * reads a slot may compare the pointer, so that must stay what it is.
 */
void got_calls__find(Elf *elf, struct u64_vec *relocations);
