/* Events as the user chose them, and their descriptors once they are open. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"
#include "util/event/cores.h"

/* One event on one thread and CPU. */
struct event_handle {
	int fd;
	int tid, cpu;
	uint64_t id;
	const struct core_kind *core; /* the kind that it counts on; NULL if on any */
};

/* Events that `stat` measures by itself, with no counter. */
enum own_time { OWN_TIME_NONE, OWN_TIME_ELAPSED, OWN_TIME_USER, OWN_TIME_SYSTEM };

struct evsel {
	struct perf_event_attr attr;
	char *name;
	char *tracepoint; /* "system/name" as in tracefs, or NULL */
	char *filter; /* of a tracepoint, or NULL */
	uint32_t leader; /* the index of its group's first event; its own if it is in no group */

	/* What the spec decided. The rest may be changed to suit the command or the machine. */
	bool levels_given; /* :u, :k or :h */
	bool name_given; /* name= */
	bool rate_given; /* period= or freq= */
	bool no_stacks; /* call-graph=no */
	bool most_precise; /* :P */
	bool implicit; /* the user did not ask for this very event */

	struct u32_vec cpus; /* where it can count; empty if anywhere */
	bool own_cpus; /* it is opened on all of @cpus, whichever the scope has */
	bool taskless; /* it counts for a part of the machine, such as a memory controller */
	double scale; /* turns a count into @unit */
	char *unit; /* or NULL */
	enum own_time own_time;

	VEC(struct event_handle) handles;
	bool unsupported; /* see struct event_scope */
};

/* A zeroed list is empty. */
struct evlist {
	VEC(struct evsel) events;
	size_t latest; /* the first of the events that the last spec added */
	/* For the events whose specs name no levels. */
	enum event_levels { LEVELS_ALL, LEVELS_USER, LEVELS_KERNEL } levels;
	bool allows_own_times;
	struct core_kinds cores; /* found when the events are opened */
	/* NULL for the kernel's own. */
	const char *pmu_directory, *tracing_directory;
};

/* Takes @name. The event is valid until the next one is added. */
struct evsel *evlist__add(struct evlist *evlist, char *name, uint32_t type, uint64_t config);

/* Sets the kernel's filter, such as "prev_pid == 1", on the tracepoints of the last spec. */
struct error *evlist__set_filter(struct evlist *evlist, const char *filter);

bool evlist__has_tracepoints(const struct evlist *evlist);

/* Closes the descriptors. The events can be opened again. */
void evlist__close(struct evlist *evlist);
void evlist__deinit(struct evlist *evlist);

static inline bool evlist__is_leader(const struct evlist *evlist, const struct evsel *evsel)
{
	return evsel == &evlist->events.items[evsel->leader];
}

/* Both reach the tasks that inherited the events. Those that wait for an exec start only then. */
void evlist__enable(const struct evlist *evlist);
void evlist__disable(const struct evlist *evlist);

/* What the attr's read_format does not ask for is 0. */
struct event_count {
	uint64_t value;
	uint64_t time_enabled, time_running;
	uint64_t lost;
};

struct error *evsel__read(const struct evsel *evsel, const struct event_handle *handle,
			  struct event_count *count);

/* How many of its records found no room in a ring. Always 0 before Linux 6.0. */
uint64_t evsel__lost(const struct evsel *evsel);
