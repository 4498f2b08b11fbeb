/*
 * A profile laid out in time: a lane for each process and thread, cut into columns of one length.
 * The profile must have been read with PROFILE_TIMES and PROFILE_ATTRIBUTES.
 */
#pragma once

#include "util/profile/table.h"

struct tables VEC_MEMBERS(struct table *);

/* Only several processes have a lane for all, and only a process of several threads has theirs. */
enum lane_kind { LANE_ALL, LANE_PROCESS, LANE_THREAD };

struct lane {
	enum lane_kind kind;
	const char *name; /* the latest that it had */
	uint32_t number; /* the pid or tid */
	uint32_t parent; /* the lane that includes it, or NO_HANDLE */
};

struct timeline {
	uint64_t start, column_length;
	uint32_t columns;
	VEC(struct lane) lanes; /* the busiest process first, each followed by its threads */
	struct u32_vec task_lanes; /* the innermost lane of each task, or NO_HANDLE */
};

/* Has lanes for what @tables pass. They are of one profile, and there is at least one. */
void timeline__init(struct timeline *timeline, const struct tables *tables, uint32_t most_columns);
void timeline__deinit(struct timeline *timeline);

/* Sets @pieces to the columns that @tally lies in, as keys, each with its part of @amount. */
void timeline__split(const struct timeline *timeline, const struct tally *tally, uint64_t amount,
		     struct u64_entries *pieces);

/* The most bytes that were live in each column, for the caller to free. Empty without --heap. */
struct u64_vec timeline__live_heap(const struct timeline *timeline, const struct profile *profile);

/* A span, or several that were each too short to be told apart in time. */
struct timeline_span {
	uint32_t lane;
	uint32_t table; /* an index */
	uint64_t start, length; /* the start is from the timeline's, and the length is their sum */
	uint64_t count;
};

struct timeline_spans VEC_MEMBERS(struct timeline_span);

/* The @most longest of those in @tables, longest first, for the caller to free. */
struct timeline_spans timeline__spans(const struct timeline *timeline, const struct tables *tables,
				      size_t most);

/* What a lane shows. Events of time give a thread's states; any other event gives its amounts. */
enum lane_state { LANE_RUNNING, LANE_RUNNABLE, LANE_BLOCKED, LANE_OTHER, LANE_STATE_COUNT };

/* "running", "runnable" or "blocked"; NULL for LANE_OTHER. */
const char *lane_state__name(enum lane_state state);

/* Whether @table's samples tell what threads were doing for how long. */
bool table__has_states(const struct table *table);

/* The CPU time that samples of @event stand for; 0 if the event does not tell. */
uint64_t profile_event__cpu_time(const struct profile_event *event, const struct weight *weight);

struct activity {
	const struct timeline *timeline;
	bool has_states;
	uint64_t thread_height; /* the amount that fills a column of one thread */
	uint64_t *amounts[LANE_STATE_COUNT]; /* by lane and column; NULL if no sample is in that
						state */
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
