/* What to sample and how often, and the event attributes that follow from that. */
#pragma once

#include "util/record/target.h"

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FRAME_POINTERS, /* the kernel follows them */
	CALL_GRAPH_UNWOUND, /* the kernel copies the stack, and we unwind it at once */
	CALL_GRAPH_COPIED, /* the copy is passed on */
};

enum {
	DEFAULT_FREQUENCY = 4000,
	LARGEST_STACK_COPY = 65528, /* the kernel's limit */
};

struct call_graph {
	enum call_graph_mode mode;
	uint32_t stack_size; /* of a copy; a multiple of 8 */
	uint16_t max_frames; /* that the kernel follows; 0 for as many as it may */
};

/* Zeroed means the defaults. */
struct sampling {
	struct evlist events; /* if empty: cycles, or else the clock */
	uint64_t frequency, period; /* at most one of them */
	struct call_graph call_graph;
	uint64_t ring_size; /* bytes for each CPU, a power of two */
	bool sample_cpu, sample_address, sample_period;
	bool off_cpu; /* adds the event OFF_CPU_EVENT_NAME, last */
	bool switch_events; /* gives RECORD_SWITCH records */
	bool delayed; /* nothing is sampled before sampler__enable() */
};

/* Adds the events that are implied, and checks that the choices fit together. */
struct error *sampling__complete(struct sampling *sampling);

/* The ring that would let the recorder be late for a while, and the least that works at all. */
size_t sampling__ample_ring_size(const struct sampling *sampling);
size_t sampling__least_ring_size(const struct sampling *sampling);

/* Sets all attributes to suit rings of @ring_size bytes. */
void sampling__configure(struct sampling *sampling, const struct target *target, size_t ring_size,
			 struct feedback *feedback);

/* Adds the event that reports maps, names, forks and exits. */
void sampling__add_tracker(const struct target *target, struct evlist *evlist);

/* Adds the event that reports context switches. */
void sampling__add_switch_watcher(const struct sampling *sampling, const struct target *target,
				  struct evlist *evlist);

bool sampling__is_off_cpu(const struct sampling *sampling, const struct evsel *evsel);

/* @evsel's attributes as they describe its records once the sampler has been over them. */
struct perf_event_attr sampling__final_attr(const struct sampling *sampling,
					    const struct evsel *evsel);
