/*
 * A stage is one step between the kernel's records and the recording. Records pass through the
 * stages in time order, in the order of the table in pipeline.c:
 *
 *	rings ────────┬─► the machine follows ─► unwinding ─► waits ─► ... ─► capture ─► sink
 *	stage__inject ┘
 *
 * A stage may change a record, drop it, hold it back or make others. One with a source of its own
 * injects what it reads there, and those records then take the whole way at their time. All hooks
 * are called from the one thread that reads the sampler, and any of them may be NULL.
 */
#pragma once

#include "util/machine/machine.h"
#include "util/record/bpf-stubs.h"
#include "util/record/sampling.h"

struct stage;

struct stage_type {
	bool (*wanted)(const struct sampling *sampling); /* NULL for always */
	size_t state_size; /* the stage's state starts as this many zeros */

	/* Before any event is open: asks for events with sampling__add_input() and its kin. */
	struct error *(*prepare)(struct stage *stage);
	/* The events are open and have their handles, but are disabled. The command waits. */
	struct error *(*start)(struct stage *stage);
	/* The events have just been enabled, or will be when the command is executed. */
	void (*enable)(struct stage *stage);

	/*
	 * Hears of most mappings long before take() does, and of those of running processes before
	 * enable(). Unlike the other hooks, it is called from another thread, even before start().
	 */
	void (*preview)(struct stage *stage, const struct record *mapping);

	/* Before each batch, ten times a second or more: stage__inject() what has come since. */
	void (*collect)(struct stage *stage);
	/*
	 * For a source that is in order, and too large to be copied: calls stage__enter() for each
	 * of its records up to @time.
	 */
	void (*advance)(struct stage *stage, uint64_t time);
	/* Sees the next @count records from the kernel, which will come to take() where they lie.
	 */
	void (*look_ahead)(struct stage *stage, const struct record *records, size_t count);
	/* Calls stage__pass() for each record that is to go on. NULL passes all. */
	void (*take)(struct stage *stage, struct record *record);
	/* A pause @starts at @time, or ends. Its samples are dropped, so none may reach across. */
	void (*pause)(struct stage *stage, uint64_t time, bool starts);
	/* A file or a screen is due: passes on what is owed up to @time. More may come after. */
	void (*flush)(struct stage *stage, uint64_t time);
	/* The machine, dsos and header are new, for a new file. Forgets what is stale. */
	void (*renew)(struct stage *stage);

	/* Also called if prepare() failed or never ran. The events are closed by then. */
	void (*deinit)(struct stage *stage);
};

/* What the stages of one recording share. */
struct stage_context {
	struct sampling *sampling;
	const struct target *target;
	struct feedback *feedback;

	/* From start() on. They are replaced just before renew(). */
	struct machine *machine; /* has followed the record that a stage is taking */
	struct dsos *dsos;
	struct header *header; /* the recording's */

	struct bpf_stubs *bpf_stubs;
	struct python_inbox *python; /* from start() on; NULL if no Python frames are wanted */

	struct runtime_walker *walker; /* that unwinding is to ask; or NULL */
	/* Of the sample that has just been unwound, as in struct callchain. */
	const uint64_t *stack_pointers;
	bool stopped; /* the events are: the next flush() is the last */
};

struct stage {
	const struct stage_type *type;
	void *state;
	struct stage_context *context;
	struct pipeline *pipeline;
};

/*
 * Gives @record to the stages after this one, which may change it. The samples of inputs need not
 * be dropped: they never reach the recording. For collect(), take(), pause() and flush().
 */
void stage__pass(struct stage *stage, struct record *record);

/* The same for a mapping or a name that the stage made up, which the machine must follow too. */
void stage__announce(struct stage *stage, struct record *record);

/* Gives @record to the first stage at once. Only for advance(). */
void stage__enter(struct stage *stage, struct record *record);

/* Gives @record to the recording, past all stages. */
void stage__finish(struct stage *stage, struct record *record);

/* Queues a copy of @record, to enter at the first stage when its time has come. */
void stage__inject(struct stage *stage, const struct record *record);

extern const struct stage_type kernel_code_stage, coverage_stage, unwinding_stage, java_stage,
	heap_stage, python_stage, wakers_stage, off_cpu_stage, probe_trap_stage, span_stage,
	read_checks_stage, cgroup_names_stage;
