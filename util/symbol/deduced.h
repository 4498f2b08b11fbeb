/*
 * Where functions begin, in code that has neither symbols nor FDEs.
 *
 * The code is decoded in order. A function begins where a direct call leads. One that is called
 * only through a pointer begins at a *break*: after a return or a jump, and any padding. But a
 * function has breaks of its own, so two kinds do not count:
 *
 * - one that a branch crosses, as in an early return;
 * - one after a call, or among the cases of a switch, unless something refers to its address.
 */
#pragma once

#include "util/symbol/binary.h"
#include "util/symbol/symtab.h"

/*
 * Adds a symbol with no name for each function outside those in @named and @unnamed. It may read
 * the whole binary. @shared may be in use on another thread.
 */
void deduced__read(const struct binary *shared, const struct symtab *named,
		   const struct symtab *unnamed, struct symtab *deduced);
