/* What the threads of a timeline did in each of its columns. */
#pragma once

#include "util/profile/timeline.h"

/* What a lane shows. Events of time give a thread's states; any other event gives its amounts. */
enum lane_state { LANE_RUNNING, LANE_RUNNABLE, LANE_BLOCKED, LANE_OTHER, LANE_STATE_COUNT };

/* "running", "runnable" or "blocked"; NULL for LANE_OTHER. */
const char *lane_state__name(enum lane_state state);

/* Whether @table's samples tell what threads were doing for how long. Cycles do not. */
bool table__has_states(const struct table *table);

struct activity {
	const struct timeline *timeline;
	bool has_states;
	uint64_t thread_height; /* the amount that fills a column of one thread */
	/* By lane and column; NULL if no sample is in that state. */
	uint64_t *amounts[LANE_STATE_COUNT];
};

/* The states of all @tables, if @subject has states; else the amounts of @subject alone. */
void activity__init(struct activity *activity, const struct timeline *timeline,
		    const struct tables *tables, const struct table *subject);
void activity__deinit(struct activity *activity);

static inline uint64_t activity__amount(const struct activity *activity, enum lane_state state,
					uint32_t lane, uint32_t column)
{
	const uint64_t *amounts = activity->amounts[state];

	return amounts ? amounts[(size_t)lane * activity->timeline->columns + column] : 0;
}

/* In all states together. */
uint64_t activity__height(const struct activity *activity, uint32_t lane, uint32_t column);

/* The amount that fills a column of @lane. By the luck of sampling, a column may have more. */
uint64_t activity__full_height(const struct activity *activity, uint32_t lane);
