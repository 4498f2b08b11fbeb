/* The source lines in a jitdump file, and what some JITs get wrong in them. */
#pragma once

#include "util/base/scanner.h"
#include "util/symbol/jit.h"

/* Gives @function the lines in @record, a JIT_CODE_DEBUG_INFO after its address; or none. */
void jit_lines__read(struct jit *jit, struct jit_function *function, struct scanner record);

/* Call it once all have been read. */
void jit_lines__correct(struct jit *jit);
