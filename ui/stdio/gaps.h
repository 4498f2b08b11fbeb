/* The lines after a report that say what it is missing. */
#pragma once

#include "util/profile/profile.h"

/* Of the one event in @events; if that has several or is NULL, of all. */
void gaps__print_of(struct profile *profile, const struct u32_vec *events, int detail);

static inline void gaps__print(struct profile *profile, int detail)
{
	gaps__print_of(profile, NULL, detail);
}
