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

/* Sets @pieces to the columns that @moment lies in, as keys, each with its part of @amount. */
void timeline__split(const struct timeline *timeline, const struct moment *moment, uint64_t amount,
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
