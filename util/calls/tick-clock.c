#include "util/calls/tick-clock.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/parse.h"

enum { READINGS = 16 };

/* The kernel withdraws the counter if it drifts, stops or differs between CPUs. */
static bool kernel_trusts_counter(void)
{
	AUTO_FREE char *line = file__first_line(
		"/sys/devices/system/clocksource/clocksource0/available_clocksource");
	SCOPED(words) struct words sources = { 0 };

	words__split(&sources, line ?: "", " ");
	return words__contain(&sources, "tsc");
}

/* The reading that took the least time was disturbed the least. */
static struct tick_clock read_both(void)
{
	struct tick_clock best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < READINGS; i++) {
		uint64_t before = tick_clock__ticks(), now = clock__now();
		uint64_t taken = tick_clock__ticks() - before;

		if (taken < shortest) {
			shortest = taken;
			best = (struct tick_clock){ before + taken / 2, now, 0 };
		}
	}
	return best;
}

struct tick_clock tick_clock__calibrate(void)
{
	struct tick_clock clock = read_both();

	if (!kernel_trusts_counter())
		return clock;
	nanosleep(&(struct timespec){ .tv_nsec = 2 * NSEC_PER_MSEC }, NULL);

	struct tick_clock later = read_both();
	uint64_t taken = later.nanoseconds - clock.nanoseconds;

	if (later.ticks > clock.ticks + (taken >> (64 - TICK_FRACTION_BITS)))
		clock.tick = ((__uint128_t)taken << TICK_FRACTION_BITS) /
			     (later.ticks - clock.ticks);
	return clock;
}
