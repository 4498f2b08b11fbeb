/* What to sample and how often, and the event attributes that follow from that. */
#pragma once

#include "util/data/header.h"
#include "util/event/made-up.h"
#include "util/record/span-definition.h"
#include "util/record/target.h"

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FRAME_POINTERS, /* the kernel follows them */
	CALL_GRAPH_UNWOUND, /* the kernel copies the stack, and we unwind it at once */
	CALL_GRAPH_COPIED, /* the copy is passed on */
	CALL_GRAPH_BRANCHES, /* the CPU records the calls that are open */
};

enum {
	DEFAULT_FREQUENCY = 4000,
	MOST_UNWIND_THREADS = 256,
	LARGEST_STACK_COPY = 65528, /* the kernel's limit */
	FIRST_INPUT_EVENT = 1 << 24,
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
	unsigned int unwind_threads; /* 0 for as many as the rate of samples calls for */
	bool sample_cpu, sample_address, sample_period, sample_weight, sample_cgroup;
	bool sample_physical_address, sample_data_page_size, sample_code_page_size;
	uint64_t branch_type; /* PERF_SAMPLE_BRANCH_*; 0 for no branches */
	uint64_t user_registers, interrupted_registers; /* masks of those to keep */
	unsigned int realtime_priority; /* of the threads that take the samples; or 0 */
	bool off_cpu; /* also the time for which threads wait */
	bool switch_events; /* gives RECORD_SWITCH records */
	bool delayed; /* nothing is sampled before sampler__enable() */
	bool only_user_frames, only_kernel_frames;
	bool strict_frequency; /* one that is too high is an error, and is not lowered */
	bool no_language_frames; /* stacks stay native */
	bool names_leaves; /* a sample with no stack gets a language's innermost frame */
	struct span_definitions spans;
	struct heap_channel *heap; /* borrowed; NULL unless the heap is recorded */
	bool no_default_event; /* @events may stay empty, as a stage makes up others */

	/* What the stages have asked for. */
	struct evlist inputs, made_up;
	uint64_t usual_frequency; /* in place of DEFAULT_FREQUENCY; or 0 */
	bool stages_need_switches; /* RECORD_SWITCH records, even if the recording has none */
	bool has_extras; /* on the samples of @events; made-up ones can always have them */
};

void sampling__deinit(struct sampling *sampling);

/* Adds the events that are implied, and checks that the choices fit together. */
struct error *sampling__complete(struct sampling *sampling);

/*
 * Adds the kernel's event @spec, as -e takes it, for the stages alone. Each time that it fires is a
 * sample, with a stack if @with_stack, whose event is @number: FIRST_INPUT_EVENT or more.
 */
struct error *sampling__add_input(struct sampling *sampling, const char *spec, bool with_stack,
				  uint32_t *number);

/* To set its filter or attributes, or to find its handles. Valid until the next one is added. */
struct evsel *sampling__input(const struct sampling *sampling, uint32_t number);

/*
 * Adds an event to the recording alone, and returns the number that its samples have as event.
 * @name is NULL for the usual one.
 */
uint32_t sampling__add_made_up(struct sampling *sampling, enum made_up_event event,
			       const char *name);

/* Makes samples have stacks as with -g, unless the user chose a way. */
void sampling__need_stacks(struct sampling *sampling);

/* The first event that follows CPU time, as cycles and the clocks do; or NO_HANDLE. */
uint32_t sampling__timer(const struct sampling *sampling);

/* Whether samples are to get the frames of languages such as Python. */
bool sampling__has_language_frames(const struct sampling *sampling);

/* Whether stack copies in the samples of @event become call chains, or stay as they are. */
bool sampling__unwinds(const struct sampling *sampling, uint32_t event);

/* Sets all attributes to suit rings of @ring_size bytes. */
void sampling__configure(struct sampling *sampling, const struct target *target, size_t ring_size,
			 struct feedback *feedback);

/* Adds the event that reports maps, names, forks and exits. */
void sampling__add_tracker(const struct sampling *sampling, const struct target *target,
			   struct evlist *evlist);

/* Adds the event that reports context switches. */
void sampling__add_switch_watcher(const struct sampling *sampling, const struct target *target,
				  struct evlist *evlist);

/* Adds the open events and the made-up ones, as they are once the stages have been over them. */
void sampling__describe(const struct sampling *sampling, struct header *header);
