/* A profile as if only a part of its time had been recorded. */
#pragma once

#include "util/profile/profile.h"

/* What its tallies got within @range, for a view. It must have been read with PROFILE_TIMES. */
struct tallies profile__tallies_within(const struct profile *profile, struct time_extent range);
