/* What a profile is missing, each with its cause and its fix. */
#pragma once

#include "util/profile/naming.h"

struct gap {
	double percent; /* of its event's weight, as a report shows it */
	char *text; /* goes on from "12.3% of samples " */
	const char *event; /* NULL if only one was looked at, or if it is true of all */
	bool notable; /* worth saying without being asked */
};

struct gaps VEC_MEMBERS(struct gap);

/*
 * The gaps of @event, or of every event for NO_HANDLE, largest first. One that several events have
 * is given once, for the worst. Missing source lines count if @detail asks for lines.
 */
struct gaps profile__event_gaps(struct profile *profile, uint32_t event, int detail);

void gaps__deinit(struct gaps *gaps);
