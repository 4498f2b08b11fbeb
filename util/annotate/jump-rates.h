/* Notes beside an annotation's jumps, from a recording with branch stacks. */
#pragma once

#include "util/annotate/annotation.h"

/* Says of each instruction that branched how often it did, and how often that was mispredicted. */
void annotation__add_jump_rates(struct annotation *annotation, const struct profile *profile,
				uint32_t event);
