/*
 * A profile is its samples with the repetition taken out: append-only tables of tasks, frames and
 * stacks, and one tally for each distinct combination. Every view is a pass over the tallies.
 *
 * Handles are indices and never change; pointers into a table last until it next grows. All
 * strings are printable, and equal strings are the same pointer.
 */
#pragma once

#include "util/base/intern.h"
#include "util/dwarf/srcline.h"

struct weight {
	uint64_t samples;
	uint64_t period;
	uint64_t latency; /* the period, divided among the threads that ran at the time */
};

static inline void weight__add(struct weight *sum, const struct weight *weight)
{
	sum->samples += weight->samples;
	sum->period += weight->period;
	sum->latency += weight->latency;
}

static inline void weight__subtract(struct weight *rest, const struct weight *weight)
{
	rest->samples -= weight->samples;
	rest->period -= weight->period;
	rest->latency -= weight->latency;
}

struct profile_event {
	const char *name;
	struct perf_event_attr attr;
	bool has_stacks;
	struct weight total;
};

struct task {
	uint32_t pid, tid;
	const char *comm;
};

struct frame {
	/* In the dso; else an address. For a caller it is within the call, not after it. */
	uint64_t offset;
	uint32_t dso; /* NO_HANDLE if nothing was mapped there */
	uint16_t cpumode;
	uint16_t is_return; /* the call chain held @offset + 1; wide, so that there is no padding */
};

/* The outermost frame of a stack that could not be unwound to its end. */
enum { FRAME_TRUNCATED = 0 };

#define TRUNCATION ((struct frame){ CALLCHAIN_TRUNCATED, NO_HANDLE, PERF_RECORD_MISC_USER, true })

/* No other frame outside every dso is marked as a return. */
static inline bool frame__is_truncation(const struct frame *frame)
{
	return frame->dso == NO_HANDLE && frame->is_return;
}

struct stack {
	const uint32_t *frames; /* innermost first */
	uint32_t depth; /* at least 1 */
};

struct tally_key {
	uint32_t event, task, stack;
	uint32_t cpu; /* RECORD_UNKNOWN without PROFILE_CPUS */
	uint32_t trace; /* in the profile's strings; NO_HANDLE without PROFILE_TRACES */
};

struct tally {
	struct tally_key key;
	uint64_t time; /* when its slice of time began; 0 without PROFILE_TIMES */
	struct weight weight;
};

struct tallies VEC_MEMBERS(struct tally);

struct logged_sample {
	uint64_t time, period;
	uint32_t tally;
};

/* What a view needs beyond each sample's task and address. Each costs time and memory. */
enum profile_detail {
	PROFILE_INLINES = SRCLINE_INLINES,
	PROFILE_LINES = SRCLINE_LINES,
	PROFILE_STACKS = 1 << 2,
	PROFILE_CPUS = 1 << 3,
	PROFILE_TIMES = 1 << 4, /* in slices of at most 1/256 of the whole */
	PROFILE_TRACES = 1 << 5,
	PROFILE_SAMPLES = 1 << 6, /* a log of every sample, so memory grows with their number */
};

struct profile {
	struct dsos *dsos;
	struct srcline_chain *srclines;
	struct feedback *feedback;
	int detail;

	VEC(struct profile_event) events;
	uint64_t first_time, last_time; /* of the samples */
	uint64_t slice_start, slice_length;
	uint64_t lost_samples;
	uint64_t lost_tracking; /* records of maps and threads */
	bool has_switches; /* without context switches, latency equals period */
	VEC(struct task) tasks;
	struct hash_index task_index;
	struct u64_map leaders; /* by pid, the latest task of its first thread */
	struct intern_table strings;
	struct names *names; /* see naming.h */

	VEC(struct frame) frames;
	struct intern_table stacks;
	struct tallies tallies;
	VEC(struct logged_sample) log; /* with PROFILE_SAMPLES */
	struct hash_index frame_index;
	/* Most stacks have one tally in a slice of time. Only their others need the index. */
	struct u32_vec first_tallies;
	struct hash_index tally_index;
};

/* Borrows its arguments. Inlines and lines are not fixed by @detail, but asked of a naming. */
struct profile *profile__new(struct dsos *dsos, struct srcline_chain *srclines, int detail,
			     struct feedback *feedback);
void profile__free(struct profile *profile);
DEFINE_AUTO(profile);

/* The profile's printable copy of @text. */
const char *profile__keep(struct profile *profile, const char *text);

/* The handle of an equal task, which is added if need be. */
uint32_t profile__task(struct profile *profile, uint32_t pid, uint32_t tid, const char *comm);

static inline struct stack profile__stack_at(const struct profile *profile, uint32_t stack)
{
	const struct interned *frames = &profile->stacks.items.items[stack];

	return (struct stack){ frames->bytes, frames->size / sizeof(uint32_t) };
}

/* NULL for NO_HANDLE. */
static inline struct dso *profile__dso(const struct profile *profile, uint32_t dso)
{
	return dso == NO_HANDLE ? NULL : dsos__at(profile->dsos, dso);
}

/* The event that the user means by @name: its own, or that without its modifiers. */
struct error *profile__find_event(const struct profile *profile, const char *name, uint32_t *event);

/* @profile's event with samples that stands for @event of another; or NO_HANDLE. */
uint32_t profile__matching_event(const struct profile *profile, const struct profile_event *event);

/* Whether @event's periods are time spent blocked. */
bool profile_event__is_off_cpu(const struct profile_event *event);

/* Whether @event's periods are nanoseconds. */
bool profile_event__counts_time(const struct profile_event *event);
