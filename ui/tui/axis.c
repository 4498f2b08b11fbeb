#include "ui/tui/axis.h"

static uint64_t duration(const struct profile *profile)
{
	return profile->last_time - profile->first_time + 1;
}

int time_axis__column(const struct time_axis *axis, uint64_t time)
{
	__uint128_t since = time - MIN(time, axis->profile->first_time);

	return (int)MIN(since * axis->columns / duration(axis->profile),
			(uint64_t)axis->columns - 1);
}

int time_axis__column_at(const struct time_axis *axis, int x)
{
	return MAX(MIN(x - axis->x, axis->columns - 1), 0);
}

uint64_t time_axis__time(const struct time_axis *axis, int column)
{
	__uint128_t scaled = (__uint128_t)duration(axis->profile) * column + axis->columns - 1;

	return axis->profile->first_time + (uint64_t)(scaled / axis->columns);
}

struct time_extent time_axis__range(const struct time_axis *axis, int from, int to)
{
	uint64_t start = time_axis__time(axis, MIN(from, to));

	return (struct time_extent){ start,
				     MAX(time_axis__time(axis, MAX(from, to) + 1), start + 1) };
}

struct zoom zoom_of_time(const struct profile *profile, struct time_extent range)
{
	double start = (double)(range.start - MIN(range.start, profile->first_time));
	double end = (double)(range.end - profile->first_time);

	return (struct zoom){ ZOOM_TIME,
			      mem__printf("time %.3f-%.3f s", start / NSEC_PER_SEC,
					  end / NSEC_PER_SEC),
			      .start_time = range.start, .end_time = range.end };
}
