/* What a profile is missing, each with its cause and its fix. */
#pragma once

#include "util/profile/naming.h"

struct gap {
	double percent; /* of all samples */
	char *text; /* goes on from "12.3% of samples " */
	bool notable; /* worth saying without being asked */
};

struct gaps VEC_MEMBERS(struct gap);

/* The largest first. Missing source lines count if @detail asks for lines. */
struct gaps profile__gaps(struct profile *profile, int detail);
void gaps__deinit(struct gaps *gaps);
