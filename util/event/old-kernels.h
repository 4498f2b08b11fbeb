/* The parts of perf_event_attr that came after Linux 4.18, the oldest kernel that we run on. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"

/*
 * For an @attr that was refused as invalid: clears the parts that this kernel lacks and that we can
 * do without, and sets @changed if there were any. Fails if it lacks a part that we need.
 */
struct error *event_attr__fit_kernel(struct perf_event_attr *attr, bool *changed);
