/*
 * Machines with several kinds of core, such as Intel's performance and efficiency cores. Each kind
 * has a PMU of its own, and an event of one PMU counts nothing while its task runs on another kind.
 * So an event such as cycles stays one evsel, but is opened for every kind.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/vec.h"

struct core_kind {
	char *pmu; /* such as "cpu_atom" */
	uint32_t type;
	struct u32_vec cpus; /* never empty */
};

/* Empty where all cores are alike. */
struct core_kinds VEC_MEMBERS(struct core_kind);

/* @directory is as in pmu.h. */
void core_kinds__find(struct core_kinds *kinds, const char *directory);
void core_kinds__deinit(struct core_kinds *kinds);

/* Whether @attr names an event of the cores' counters without saying whose. */
bool event_attr__is_for_cores(const struct perf_event_attr *attr);

/* The kind in whose own terms @attr is, as in cpu_atom/event=0x3c/; or NULL. */
const struct core_kind *core_kinds__owner(const struct core_kinds *kinds,
					  const struct perf_event_attr *attr);

/* The same event on @kind's PMU. Any other event, or a NULL @kind, leaves @attr as it is. */
struct perf_event_attr core_kind__attr(const struct core_kind *kind, struct perf_event_attr attr);
