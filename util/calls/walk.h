/* The calls that pass a filter, from all threads in the order of time. Memory follows depth. */
#pragma once

#include "util/calls/trace.h"

enum step_kind {
	STEP_ENTER,
	STEP_RETURN,
	STEP_UNWIND, /* left by an exception or a jump */
	STEP_UNFINISHED, /* still in progress at its thread's last event */
};

/* Every STEP_ENTER is followed, sooner or later, by one of the others. */
struct call_step {
	enum step_kind kind;
	const struct traced_thread *thread;
	const struct traced_function *function;
	uint32_t depth; /* among the calls that are shown */
	uint64_t time;
	/* The arguments, or the result; NULL if there are none. Valid during the visit. */
	const uint8_t *values;
	bool inherited; /* the call was made by the parent, before a fork */

	/* At the end of a call. Time spent waiting for the recorder is left out. */
	uint64_t duration;
	uint64_t self; /* without the callees that are shown */
};

/* Returns false to stop the walk. */
typedef bool call_visitor(void *context, const struct call_step *step);

struct error *trace__walk(const struct trace *trace, struct call_filter *filter,
			  call_visitor *visitor, void *context);
