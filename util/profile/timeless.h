/*
 * Slices of time multiply a profile's tallies and scatter them over its stacks. Whoever builds
 * many tables over one range of time sums the slices once, and gives the result to each view.
 */
#pragma once

#include "util/profile/filter.h"

/* The tallies in @filter's range of time, with one for each key. Its other parts are ignored. */
struct tallies profile__timeless_tallies(const struct profile *profile,
					 const struct filter *filter);
