/* Follows any row of CFI, expressions included, for any architecture. */
#pragma once

#include <elfutils/libdw.h>

#include "util/unwind/frame.h"

/* Turns @frame into its caller, or fails and leaves it alone. */
bool expression__step(Dwarf_Frame *row, const struct arch *arch, const struct stack_copy *stack,
		      struct register_set *frame);
