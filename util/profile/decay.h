/* Forgetting, for a profile that is watched as it grows. */
#pragma once

#include "util/profile/profile.h"

/*
 * A new profile with the same events and the share @kept of @old's samples. It holds only the
 * stacks, frames and tasks that still have samples, so its size follows what is running now.
 */
struct profile *profile__decayed(const struct profile *old, double kept);
