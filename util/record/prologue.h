/* The records that start a recording: they describe what was there before its events were. */
#pragma once

#include "util/machine/machine.h"

/* A zeroed prologue is empty. */
struct prologue {
	VEC(struct record) records;
	struct arena arena;
};

void prologue__add_kernel(struct prologue *prologue);

/* A process's threads and code, from /proc. Fails if it is there but its maps are closed to us. */
struct error *prologue__add_process(struct prologue *prologue, uint32_t pid);

/*
 * If thread @tid is blocked, a sample of @event with a copy of its stack, as the kernel would have
 * given when it blocked. Of its registers we can learn only two, so it may not unwind in full.
 */
void prologue__add_blocked(struct prologue *prologue, uint32_t tid, uint32_t event);

void prologue__deinit(struct prologue *prologue);

/* How each dso of a machine was first mapped, which its maps do not keep. Zeroed is empty. */
struct origins {
	VEC(struct mapping) by_dso;
	struct arena paths;
};

/* @machine has just followed @record, a RECORD_MAPPING. */
void origins__note(struct origins *origins, struct machine *machine, const struct record *record);
void origins__deinit(struct origins *origins);

/* A thread of a machine, and if it leads a process, that one's maps. */
void prologue__add_thread(struct prologue *prologue, const struct thread *thread,
			  const struct origins *origins);

/* The living processes as @machine has them. /proc would be ahead of the records still to come. */
void prologue__add_machine(struct prologue *prologue, const struct machine *machine,
			   const struct origins *origins);
