/* perf_event_open(), asking for less where a machine needs that, and explaining refusals. */
#pragma once

#include "util/base/feedback.h"
#include "util/event/evlist.h"

/* As a thread or a CPU. */
#define SCOPE_ANY UINT32_MAX

/* Each event is opened on every pair of a thread and a CPU. */
struct event_scope {
	struct u32_vec tids;
	struct u32_vec cpus;
	const int *cgroup_fd; /* narrows the thread SCOPE_ANY to those in that folder; or NULL */
	/* An event that the machine lacks is marked as unsupported, and is no error. */
	bool allow_unsupported;
};

void event_scope__deinit(struct event_scope *scope);

/*
 * Threads that have exited are skipped. Where the spec leaves room, an event's attr and name are
 * changed to what the kernel grants: user space only, less precision, the clock for cycles. May
 * raise our limit on descriptors, so fork a workload first.
 */
struct error *evlist__open(struct evlist *evlist, const struct event_scope *scope,
			   struct feedback *feedback);

/* Turns an event that is not open yet into cpu-clock. */
void evsel__use_clock(struct evsel *evsel);

bool evsel__counts_on(const struct evsel *evsel, uint32_t cpu);

/* An event that counts nothing, that any user may open, and whose times are CLOCK_MONOTONIC. */
struct perf_event_attr event_attr__dummy(void);

/* Opens @attr on our own thread and @cpu. */
struct error *event_attr__open_on_self(const struct perf_event_attr *attr, int cpu, int *fd);

/* The errno value with which the kernel refuses @attr on our own thread, or 0. */
int event_attr__try(const struct perf_event_attr *attr);

/* The kernel's limit on the sampling frequency. It falls when sampling takes too long. */
uint64_t event__max_frequency(void);
