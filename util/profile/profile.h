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
#include "util/profile/moments.h"
#include "util/profile/stacks.h"

enum stack_method {
	STACKS_BY_POINTERS, /* the kernel followed frame pointers */
	STACKS_BY_BRANCHES, /* the CPU's own record of calls */
	STACKS_COPIED, /* the file holds a copy of each, which we unwind */
	STACKS_UNWOUND, /* the recorder unwound them */
};

struct profile_event {
	const char *name;
	struct perf_event_attr attr;
	const struct metric *metric; /* of its periods */
	const struct metric *second; /* or NULL */
	enum stack_method stack_method;
	bool has_stacks;
	bool lacks_stacks; /* both are true after a merge of recordings with and without them */
	bool has_second; /* some sample could be weighed by it */
	struct weight total;
	uint64_t unpaired; /* starts and ends of spans that had no partner */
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

struct tally_key {
	uint32_t event, task, stack;
	uint32_t values; /* of the attributes that were read; see attribute.h */
};

enum { NO_VALUES = 0 };

struct tally {
	struct tally_key key;
	struct weight weight;
	uint64_t longest; /* of its samples, if they are durations; else 0 */
};

static inline bool tally__is_same(const struct tally *a, const struct tally *b)
{
	return !memcmp(&a->key, &b->key, sizeof(a->key));
}

static inline void tally__add(struct tally *sum, const struct tally *tally)
{
	weight__add(&sum->weight, &tally->weight);
	sum->longest = MAX(sum->longest, tally->longest);
}

/* The live bytes of all processes' heaps, from @time until the next level's. */
struct heap_level {
	uint64_t time;
	uint64_t highest, last;
};

struct heap_levels VEC_MEMBERS(struct heap_level);

struct attribute_list VEC_MEMBERS(const struct attribute *);

struct tallies VEC_MEMBERS(struct tally);

struct logged_sample {
	uint64_t time, period; /* a duration ends at its time */
	uint32_t tally;
};

/* What a view needs beyond each sample's task and address. Each costs time and memory. */
enum profile_detail {
	PROFILE_INLINES = SRCLINE_INLINES,
	PROFILE_LINES = SRCLINE_LINES,
	PROFILE_STACKS = 1 << 2,
	PROFILE_ATTRIBUTES = 1 << 3, /* the usual ones; a selection can ask for others */
	PROFILE_TIMES = 1 << 4, /* moments, in slices of at most 1/256 of the whole */
	PROFILE_SAMPLES = 1 << 5, /* a log of every sample, so memory grows with their number */
	PROFILE_JUMPS = 1 << 6, /* how often each was taken, if there are branch stacks */
};

struct profile {
	struct dsos *dsos;
	struct srcline_chain *srclines;
	struct feedback *feedback;
	int detail;

	VEC(struct profile_event) events;
	uint64_t first_time, last_time; /* of the samples */
	/* The latest slice. Each starts at a multiple of its length, which only ever doubles. */
	uint64_t slice_start, slice_length;
	uint64_t watched_time; /* for how long the selected samples were being taken */
	bool was_attached; /* to something that ran already, and not to a command of its own */
	uint64_t lost_samples;
	uint64_t lost_tracking; /* records of maps and threads */
	bool has_switches;
	VEC(struct task) tasks;
	struct hash_index task_index;
	struct u64_map leaders; /* by pid, the latest task of its first thread */
	struct intern_table strings;
	struct intern_table value_sets;
	struct attribute_list attributes; /* those that some sample has */
	struct names *names; /* see naming.h */

	VEC(struct frame) frames;
	struct stack_table stacks;
	struct tallies tallies;
	struct moments moments; /* with PROFILE_TIMES */
	VEC(struct logged_sample) log; /* with PROFILE_SAMPLES */
	struct heap_levels heap_levels; /* with PROFILE_TIMES */
	struct intern_table blocks; /* with PROFILE_JUMPS; see branch-blocks.h */
	struct u64_vec block_counts;
	struct hash_index frame_index;
	/* Most stacks have one tally. Only their others need the index. */
	struct u32_vec first_tallies;
	struct hash_index tally_index;
};

/* Borrows its arguments. Inlines and lines are not fixed by @detail, but asked of a naming. */
struct profile *profile__new(struct dsos *dsos, struct srcline_chain *srclines, int detail,
			     struct feedback *feedback);
void profile__free(struct profile *profile);
DEFINE_AUTO(profile);

/* Frees what serves only to find stacks and tallies again. No more may then be added. */
void profile__seal(struct profile *profile);

/* The profile's printable copy of @text. */
const char *profile__keep(struct profile *profile, const char *text);

/* The handle of an equal task, which is added if need be. */
uint32_t profile__task(struct profile *profile, uint32_t pid, uint32_t tid, const char *comm);

/* The latest name of the first thread of @task's process; @task's own if that was never seen. */
static inline const char *profile__process_name(const struct profile *profile,
						const struct task *task)
{
	const uint64_t *leader = u64_map__find(&profile->leaders, task->pid);

	return leader ? profile->tasks.items[*leader].comm : task->comm;
}

static inline struct stack profile__stack_at(const struct profile *profile, uint32_t stack)
{
	return stack_table__at(&profile->stacks, stack);
}

static inline void profile__extend_time(struct profile *profile, uint64_t start, uint64_t end)
{
	if (unlikely(!profile->first_time || start < profile->first_time))
		profile->first_time = start;
	profile->last_time = MAX(profile->last_time, end);
}

struct time_extent {
	uint64_t start, end; /* the end is just after it, and never the same as the start */
};

/* The time over which a timeline spreads @moment. */
static inline struct time_extent profile__extent(const struct profile *profile,
						 const struct moment *moment)
{
	uint64_t slice = moment->time - moment->time % profile->slice_length;

	if (moment->longest)
		return (struct time_extent){ moment->time, moment->time + moment->longest };
	return (struct time_extent){ MAX(slice, profile->first_time),
				     MIN(slice + profile->slice_length - 1, profile->last_time) +
					     1 };
}

/* NULL for NO_HANDLE. */
static inline struct dso *profile__dso(const struct profile *profile, uint32_t dso)
{
	return dso == NO_HANDLE ? NULL : dsos__at(profile->dsos, dso);
}
