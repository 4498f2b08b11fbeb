#pragma once

#include <time.h>

#include "util/base/compiler.h"

/* As a deadline. */
#define NEVER UINT64_MAX

/* CLOCK_MONOTONIC, in nanoseconds. */
static inline uint64_t clock__now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* CLOCK_REALTIME, in nanoseconds: the clock of file times. */
static inline uint64_t clock__wall(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
