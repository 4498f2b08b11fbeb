/* What to read of a recording. Samples outside a selection count for nothing. */
#pragma once

#include "util/base/parse.h"
#include "util/profile/attribute.h"

/* What is counted. An event that has no branches or no weights keeps its samples and periods. */
enum counted { COUNT_SAMPLES, COUNT_BRANCHES, COUNT_WEIGHTS };

/* Zeroed, it holds every sample, and no attribute. */
struct selection {
	const char *time; /* see time_ranges__parse() */
	enum counted counted;
	struct u32_vec cpus;
	unsigned int max_stack; /* 0 for no limit */
	struct attribute_list attributes; /* beside those of PROFILE_ATTRIBUTES */
	uint64_t slower_than; /* only what lies in spans of at least so many nanoseconds; or 0 */
	/* The only ones that will be shown, so that other waits need not be read. Borrowed. */
	struct string_vec shown_events;
	bool hides_idle;
	struct words idle_functions; /* if not the usual ones */
	uint64_t time_quantum; /* the step of the attribute "time"; 0 for perf's default */
};

static inline uint64_t selection__quantum(const struct selection *selection)
{
	return selection->time_quantum ?: 100 * NSEC_PER_MSEC;
}

static inline size_t selection__most_frames(const struct selection *selection,
					    const struct profile *profile)
{
	return profile->detail & PROFILE_STACKS ? selection->max_stack ?: SIZE_MAX : 1;
}

/* Whether a sample's frames may be needed to tell if it counts, and what its attributes are. */
static inline bool selection__looks_at_stacks(const struct selection *selection)
{
	vec__for_each(attribute, &selection->attributes)
		if (!(*attribute)->usual && !(*attribute)->steps_in_time)
			return true;
	return selection->hides_idle || selection->counted == COUNT_BRANCHES;
}

static inline void selection__deinit(struct selection *selection)
{
	vec__free(&selection->cpus);
	words__deinit(&selection->idle_functions);
	vec__free(&selection->attributes);
}
