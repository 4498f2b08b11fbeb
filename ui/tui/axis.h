/* A recording's time, spread over some columns of the screen. */
#pragma once

#include "ui/tui/zoom.h"

struct time_axis {
	const struct profile *profile;
	int x, columns; /* where the first is; there is at least one */
};

/* The column that is nearest to a time, or to the screen's column @x. */
int time_axis__column(const struct time_axis *axis, uint64_t time);
int time_axis__column_at(const struct time_axis *axis, int x);

/* The first time that falls in @column. */
uint64_t time_axis__time(const struct time_axis *axis, int column);

/* From the start of one column to the end of another, in either order. */
struct time_extent time_axis__range(const struct time_axis *axis, int from, int to);

struct zoom zoom_of_time(const struct profile *profile, struct time_extent range);
