/* CLOCK_MONOTONIC from the processor's counter, which costs less than half as much to read. */
#pragma once

#include "util/base/compiler.h"

struct tick_clock {
	uint64_t ticks, nanoseconds; /* at one moment */
	uint64_t tick; /* in 2^-32 nanoseconds; 0 if the counter is not to be trusted */
};

/* Takes two milliseconds, and is then right to about one part in 100,000. */
struct tick_clock tick_clock__calibrate(void);

static inline uint64_t tick_clock__ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

static inline uint64_t tick_clock__now(const struct tick_clock *clock)
{
	return clock->nanoseconds +
	       (uint64_t)((__uint128_t)(tick_clock__ticks() - clock->ticks) * clock->tick >> 32);
}
