/* Turns perf_event_open()'s terse errno into the cause and the setting to change. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"

/* @tid is -1 for an event on all tasks, and 0 for one on ourselves. */
struct error *refusal__explain(int code, const char *name, const struct perf_event_attr *attr,
			       int tid);

bool refusal__is_permission(int code);

/* Whether @code can mean that the machine has no such event. */
bool refusal__is_unsupported(int code);

/* The value of kernel.perf_event_paranoid. */
int refusal__paranoia(void);
