/*
 * Unwinds a run of samples on several threads, before the machine has followed the records between
 * them. The result is the same as on one thread, as the threads only read:
 *
 * - A sample that needs a rule which is not yet in the cache is left alone.
 * - A chain is used only if the sample's maps and registers, when its turn comes, are still those
 *   that it was unwound with.
 *
 * All other samples are unwound in their turn, and so the cache learns the same rules in the same
 * order, whatever the number of threads.
 */
#pragma once

#include "util/machine/machine.h"

struct lookahead;

struct lookahead_job {
	const struct machine *machine;
	const struct record *records;
	size_t count;
	/* Picks the samples with stack copies that are to be tried. Called from any thread. */
	bool (*wants)(void *context, const struct record *record);
	void *context;
};

struct lookahead *lookahead__new(void);
void lookahead__free(struct lookahead *lookahead);

/* Forgets the previous job's chains. With only one of @threads, that is all. */
void lookahead__run(struct lookahead *lookahead, const struct lookahead_job *job, size_t threads);

/*
 * Gives the chain of @record, a sample from @thread, which lasts until the next job. Fails if there
 * is none that holds, or @record is not one of the job's.
 */
bool lookahead__take(const struct lookahead *lookahead, const struct record *record,
		     const struct thread *thread, struct callchain *chain);
