/*
 * Which span a thread was in at a given time. A span's sample comes when it ends, after the samples
 * within it, so this takes a reading of the recording of its own.
 */
#pragma once

#include "util/base/intern.h"
#include "util/data/reader.h"

#define NO_SPANS_REMEDY \
	"the recording holds no spans; make one with 'profiler record --span FUNCTION'"

struct indexed_span {
	uint64_t start, end;
	uint32_t tid;
	uint32_t enclosing; /* the latest earlier one that was open at its start; or NO_HANDLE */
	const char *name, *arguments;
};

/* A zeroed one is empty. */
struct span_index {
	VEC(struct indexed_span) spans; /* by thread, and then by start */
	struct intern_table strings;
};

/* Adds the spans of @reader's recording that last at least @least nanoseconds. */
struct error *span_index__build(struct span_index *index, const struct reader *reader,
				uint64_t least);

/* The innermost one, or NULL. */
const struct indexed_span *span_index__find(const struct span_index *index, uint32_t tid,
					    uint64_t time);

void span_index__deinit(struct span_index *index);

/* The name of the span that @event's samples are; NULL if they are something else. */
const char *recorded_event__span_name(const struct recorded_event *event);

/* Replaces what @scratch held with the arguments of a span's @sample, and how it ended. */
const char *sample__span_arguments(const struct sample *sample, struct strbuf *scratch);
