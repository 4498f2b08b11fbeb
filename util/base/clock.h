#pragma once

#include <time.h>

#include "util/base/compiler.h"

/* CLOCK_MONOTONIC, in nanoseconds. */
static inline uint64_t clock__now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
