/* A function that can be found again in another profile. */
#pragma once

#include "util/profile/naming.h"

struct function_mark {
	uint64_t hash;
};

struct function_mark function_mark__of(const struct profile *profile, uint32_t handle);

/* NO_HANDLE if the profile no longer has it. */
uint32_t function_mark__find(struct function_mark mark, const struct profile *profile);
