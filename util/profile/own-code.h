/*
 * Stacks with only the user's own functions, so that the time of libraries, runtimes and the kernel
 * goes to the nearest caller that is the user's. A stack with none keeps its innermost frame.
 */
#pragma once

#include "util/profile/naming.h"

bool naming__is_own(const struct naming *naming, const struct profile *profile, uint32_t frame);

/* Changes the stacks of all the tallies, if the dsos' config asks. No samples may follow. */
void profile__keep_own_code(struct profile *profile, int detail);
