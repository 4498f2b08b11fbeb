/* Shared by intake.c, which follows a recording, and intake-samples.c, which takes samples. */
#pragma once

#include "util/profile/attribute.h"
#include "util/profile/branch-repeats.h"
#include "util/profile/heap-ledger.h"
#include "util/profile/intake.h"
#include "util/profile/stack-reader.h"

/* What becomes of an event's samples. It is decided once, as most need none of the tests. */
enum treatment {
	/* Each counts as it is: nothing selects among them, or reads their attributes. */
	TAKE_PLAINLY,
	TAKE_INSTANTS,
	TAKE_DURATIONS,
	TAKE_SPANS,
	TAKE_BRANCHES,
	TAKE_ALLOCATIONS,
	TAKE_FREES,
	TAKE_NONE,
};

struct taken_event {
	enum treatment treatment;
	struct attribute_list attributes; /* those to read */
	bool counts_repeats; /* of branches; see branch-repeats.h */
	struct plain_layout layout;
	uint32_t chain_limit; /* see machine__chain_limit() */
};

/* Of an attribute that has a basis. */
struct cached_value {
	struct attribute_value value;
	uint64_t basis, maps;
};

enum { CACHED_VALUES = 1 << 16 };

struct intake {
	struct sample_context context;
	struct time_ranges times;
	bool began_reading;
	record_listener *listener; /* or NULL */
	void *listener_context;
	uint64_t quantum; /* durations are cut at its multiples; 0 for nowhere */

	struct u32_vec events; /* the profile's event for each of the header's */
	VEC(struct taken_event) taken; /* likewise */
	uint32_t wall_event; /* the profile's; 0 if the recording lacks its parts */
	struct u64_map tasks; /* by thread serial */
	uint32_t last_serial, last_task;
	struct u64_map running; /* by tid, whether it is on a CPU */

	struct profile_sample sample;
	struct stack_reader stacks;
	bool defers_stacks; /* where it can */
	VEC(struct attribute_value) values;
	struct cached_value *cached_values; /* NULL until one is read */
	uint64_t kernel_changes; /* to its maps or a guest's; no process's version has them */

	struct heap_ledger *heap; /* NULL unless the recording has the heap's events */
	uint32_t heap_events[HEAP_OUTCOMES]; /* the profile's */

	/* Of a duration, what it weighs in all, and the part that is still to be given out. */
	struct weight whole;
	uint64_t rest_start, rest_end;

	/* Of a sample that is given out as its branches. */
	struct branch_record branch;
	uint32_t branches_left;
	struct branch_repeats *repeats; /* NULL until an event counts them */
	struct profile_sample repeated; /* as last given out */
	struct frame repeated_source;
};

/* Returns @record's sample, or the first piece of it; NULL if there is none to take. */
const struct profile_sample *intake__take(struct intake *intake, const struct record *record);

/* The next branch of that sample, or the next piece of its duration; or NULL. */
const struct profile_sample *intake__next_piece(struct intake *intake);

/* After the last record: the next block that was live at the heap's peak or end; or NULL. */
const struct profile_sample *intake__next_of_heap(struct intake *intake);

/* Likewise, the next branch whose repeats are still owed. */
const struct profile_sample *intake__next_repeats(struct intake *intake);

/* Whether @record is within the selection's CPUs and times. */
bool intake__selects(const struct intake *intake, const struct record *record);

void intake__set_running(struct intake *intake, uint32_t tid, bool running);
