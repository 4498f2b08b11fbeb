/* Two profiles side by side. Handles mean nothing across profiles, so rows are matched by name. */
#pragma once

#include "util/profile/cost.h"

/* What a row's change is: that in its own cost, or as in perf, in its share or as a ratio. */
enum diff_method { DIFF_COST, DIFF_DELTA_ABS, DIFF_DELTA, DIFF_RATIO };

enum diff_side { BEFORE, AFTER, SIDES };

struct diff_row {
	const struct cell *cells; /* one for each sort key */
	struct cost costs[SIDES];
};

struct diff {
	VEC(struct table *) runs[SIDES];
	const struct table *tables[SIDES]; /* of the first run */
	enum diff_method method;
	bool per_second; /* costs are, because some recording was not of a command */
	VEC(struct diff_row) rows; /* the greatest change first, or for ratios the heaviest */
	struct diff_row total; /* of what the filter passed; it has no cells */
	struct weight wholes[SIDES]; /* what 100% is */
	struct intern_table keys, texts;
};

/* The recordings that are compared. */
struct compared_runs {
	VEC(struct profile *) profiles[SIDES];
	enum diff_method method;
};

/* Names them all for @view, so that their rows can be matched. */
void compared_runs__match_names(const struct compared_runs *runs, const struct view *view);

/* Compares what @view shows of @event, which is one run's. Each other run has a counterpart of it.
 */
void diff__init(struct diff *diff, const struct compared_runs *runs, struct view view,
		const struct profile_event *event);
void diff__deinit(struct diff *diff);

struct share diff__share(const struct diff *diff, const struct diff_row *row, enum diff_side side);

/* The change in share, in percentage points. */
static inline double diff__delta(const struct diff *diff, const struct diff_row *row)
{
	return diff__share(diff, row, AFTER).percent - diff__share(diff, row, BEFORE).percent;
}

/* The change in cost, in the metric's unit. */
static inline double diff_row__change(const struct diff_row *row)
{
	return cost__mean(&row->costs[AFTER]) - cost__mean(&row->costs[BEFORE]);
}

/* 1 if the row grew beyond noise, by the diff's method; -1 if it shrank; else 0. */
int diff__verdict(const struct diff *diff, const struct diff_row *row);

#define LEAST_GATED_PERCENT 1.0

/* Whether the total, or a row large enough for a gate, costs @percent more, beyond noise. */
bool diff__regressed(const struct diff *diff, const struct diff_row *row, double percent);
