/* CLOCK_MONOTONIC from the processor's counter, which costs less than half as much to read. */
#pragma once

#include "util/base/compiler.h"

/* So many that the time is the upper word of a product: a shift across words is slow. */
enum { TICK_FRACTION_BITS = 60 };

struct tick_clock {
	uint64_t ticks, nanoseconds; /* at one moment */
	uint64_t tick; /* in nanoseconds, with a fraction; 0 if the counter is not to be trusted */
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
	uint64_t elapsed = (tick_clock__ticks() - clock->ticks) << (64 - TICK_FRACTION_BITS);

	return clock->nanoseconds + (uint64_t)((__uint128_t)elapsed * clock->tick >> 64);
}
