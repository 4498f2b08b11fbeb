/* The parts into which `stat` divides its counts: CPUs, threads, cores and so on. */
#pragma once

#include "util/event/evlist.h"

enum breakdown {
	BREAKDOWN_NONE,
	BREAKDOWN_THREAD,
	BREAKDOWN_CPU,
	BREAKDOWN_CORE,
	BREAKDOWN_CLUSTER,
	BREAKDOWN_CACHE, /* of the last level */
	BREAKDOWN_DIE,
	BREAKDOWN_SOCKET,
	BREAKDOWN_NODE,
};

struct counted_part {
	enum breakdown kind;
	char *label; /* printable, and as in perf: "CPU3", "S0-D0-C1", "nginx-4711" */
	struct u32_vec members; /* its CPUs, or its one thread */
};

struct counted_parts VEC_MEMBERS(struct counted_part);

/* Finds the parts that the open @events count on. */
void counted_parts__find(struct counted_parts *parts, enum breakdown kind,
			 const struct evlist *events);
void counted_parts__deinit(struct counted_parts *parts);

/* A NULL @part has them all. */
bool counted_part__has(const struct counted_part *part, const struct event_handle *handle);

/* "cpu", "thread", "core" and so on. */
const char *breakdown__name(enum breakdown kind);

static inline bool breakdown__sums_cpus(enum breakdown kind)
{
	return kind > BREAKDOWN_CPU;
}
