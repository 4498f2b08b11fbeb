/* Which of a profile's events is meant by a name, or by an event of another recording. */
#pragma once

#include "util/data/header.h"
#include "util/profile/selection.h"

/* The event that the user means by @name: its own, or that without its modifiers. */
struct error *profile__find_event(const struct profile *profile, const char *name, uint32_t *event);

/* @profile's event with samples that stands for @event of another; or NO_HANDLE. */
uint32_t profile__matching_event(const struct profile *profile, const struct profile_event *event);

/* The same, or else one that was recorded and never happened, and so has a cost of nothing. */
uint32_t profile__counterpart(const struct profile *profile, const struct profile_event *event);

/*
 * The event that takes the samples of @recorded, which is one of @header's. It is added unless an
 * earlier recording has brought it, and is none of those that @header's other events have @claimed.
 */
uint32_t profile__join_event(struct profile *profile, const struct header *header,
			     const struct recorded_event *recorded, enum counted counted,
			     const struct u32_vec *claimed);
