#pragma once

#include <time.h>

#include "util/base/compiler.h"

/* As a deadline. */
#define NEVER UINT64_MAX

/* All times are in nanoseconds. */
static inline uint64_t clock__read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline uint64_t clock__now(void)
{
	return clock__read(CLOCK_MONOTONIC);
}

/* The clock of file times. */
static inline uint64_t clock__wall(void)
{
	return clock__read(CLOCK_REALTIME);
}

/* When the machine was started, on the wall clock. */
static inline uint64_t clock__boot(void)
{
	return clock__wall() - clock__read(CLOCK_BOOTTIME);
}
