/* Single steps by libunwind, which knows only the architecture that it was built for. */
#pragma once

#include "util/unwind/cfi.h"
#include "util/unwind/frame.h"

struct remote;

/* NULL if libunwind does not know @arch. */
struct remote *remote__new(const struct arch *arch);
void remote__free(struct remote *remote);

/*
 * Turns @frame into its caller, or fails and leaves it alone. The frame stands for the code at
 * @pc, which the dso of @cfi calls @address. Only .eh_frame with a search table can be used.
 */
bool remote__step(struct remote *remote, const struct cfi *cfi, uint64_t pc, uint64_t address,
		  const struct stack_copy *stack, struct register_set *frame);
