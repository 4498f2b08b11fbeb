/* The options of perf that have nothing to do here. A command's own row of the same name wins. */
#pragma once

#include "builtin/command.h"

/* Both tables end with `{ 0 }`. */
struct perf_option {
	const char *commands; /* that have it in perf, with blanks between */
	struct option_spec spec;
};

/* Accepted, as the result is the same with and without them. Their help says why. */
extern const struct perf_option needless_options[];

/* Refused. Their help says what to use instead. */
extern const struct perf_option absent_options[];

bool perf_option__is_of(const struct perf_option *option, const struct command *command);
