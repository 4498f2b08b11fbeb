/* What a recording watched, for how long, and in what way. */
#pragma once

#include "util/profile/profile.h"
#include "util/profile/time-range.h"

/* From the start of sampling to its end, or failing that, from the first sample to the last. */
struct time_range header__watched_range(const struct header *header);

/* How long a part of that range is, without its pauses. */
uint64_t header__time_watched(const struct header *header, uint64_t start, uint64_t end);

/* Whether it is of threads or CPUs that ran already, and not of one whole run of a command. */
bool header__was_attached(const struct header *header);

/* How the stacks of the event that has @attr were taken. */
enum stack_method header__stack_method(const struct header *header,
				       const struct perf_event_attr *attr);
