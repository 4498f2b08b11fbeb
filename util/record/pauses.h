/*
 * The times for which sampling was switched off. Records come a batch or two after their time, so
 * a pause is noted when it happens, and the stages hear of it when the records have got that far.
 */
#pragma once

#include "util/record/pipeline.h"

struct pause {
	uint64_t start, end; /* the end is NEVER while it lasts */
};

struct pauses {
	VEC(struct pause) list; /* oldest first */
	size_t told; /* how many starts and ends the stages have heard of */
};

bool pauses__is_paused(const struct pauses *pauses);
void pauses__start(struct pauses *pauses, uint64_t time);
void pauses__end(struct pauses *pauses, uint64_t time);

/* Brings @pipeline up to each start and end before @time, and tells it of them. */
void pauses__tell(struct pauses *pauses, struct pipeline *pipeline, uint64_t time);

/* Whether a sample of @time lies in a pause. What ends just as a pause does lay within it. */
bool pauses__hold(const struct pauses *pauses, uint64_t time);
