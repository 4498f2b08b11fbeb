/* Runs a command under the agent, and records its calls. */
#pragma once

#include "util/calls/filter.h"

struct tracer_options {
	char *const *command; /* ends with NULL */
	/* An earlier recording there becomes PATH.old; NULL for a nameless file. */
	const char *path;
	const struct call_filter_options *filter;
};

struct tracer_result {
	int status; /* the command's, as a shell would show it */
	int fd; /* the recording, for the caller to close; or -1 */
};

/* Fills @result even on failure. It is a failure if nothing that ran was instrumented. */
struct error *tracer__run(const struct tracer_options *options, struct feedback *feedback,
			  struct tracer_result *result);
