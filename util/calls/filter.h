/*
 * Choosing functions by name and by source file, in the same way when recording and when reading.
 */
#pragma once

#include <regex.h>

#include "util/base/feedback.h"
#include "util/base/vec.h"
#include "util/calls/scope.h"

/* Between the names of functions that share their code. */
#define TWIN_SEPARATOR " or "

enum pattern_role {
	PATTERN_SELECT,
	PATTERN_EXCLUDE,
	PATTERN_LOCATION,
	PATTERN_ARGUMENTS,
	PATTERN_RESULT,
	PATTERN_ROLES,
};

/* Zeroed means every call, without values. */
struct call_filter_options {
	struct string_vec patterns[PATTERN_ROLES];
	unsigned int depth;
	uint64_t threshold; /* nanoseconds */
	bool all_values;
	bool no_libcalls;
};

void call_filter_options__deinit(struct call_filter_options *options);

/* What patterns are matched against. A file that is not known is empty. */
struct function_name {
	const char *name, *module, *file;
	bool is_import; /* and @module is the caller's */
};

struct call_filter {
	call_scope outermost, depth;
	uint64_t threshold;
	bool all_values;
	bool no_libcalls;
	VEC(struct call_pattern *) patterns;
};

struct error *call_filter__init(struct call_filter *filter,
				const struct call_filter_options *options);
void call_filter__deinit(struct call_filter *filter);

/* These two are for functions that were called, and note which patterns match. */
enum call_marks call_filter__marks(struct call_filter *filter,
				   const struct function_name *function);
bool call_filter__wants(struct call_filter *filter, enum pattern_role values,
			const struct function_name *function);

void call_filter__warn_of_unmatched(const struct call_filter *filter, struct feedback *feedback);
