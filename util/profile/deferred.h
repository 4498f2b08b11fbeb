/*
 * The stacks of a batch, put off so that they can be read while another thread follows the later
 * records. Each sample takes along the maps as they were at its time. Most addresses have been
 * seen in those maps before, so a cache turns them straight into the handles of their frames.
 */
#pragma once

#include "util/data/plain-sample.h"
#include "util/profile/batch.h"
#include "util/profile/sample-context.h"
#include "util/unwind/unwind.h"

struct deferred;

/*
 * Borrows its arguments. A stack has at most @most_frames. All of a reading's share one unwinder,
 * for the stacks that need more than CFI: it starts as NULL, and the caller frees it.
 */
struct deferred *deferred__new(struct batch *batch, size_t most_frames,
			       struct unwinder **shared_unwinder);
void deferred__free(struct deferred *deferred);

/*
 * Puts off the stack of the context's record, whose sample is the batch's last. Its bytes must
 * last. Returns whether enough has been put off.
 */
bool deferred__add(struct deferred *deferred, const struct sample_context *context);

/*
 * After that, takes from @span the samples that differ from the context's only in their stacks,
 * times and periods, and whose chains are shorter than @chain_limit. Returns whether it is full.
 */
bool deferred__add_alike(struct deferred *deferred, const struct sample_context *context,
			 const struct plain_layout *layout, uint32_t chain_limit,
			 struct record_span *span);

/* Unwinds the stacks and looks up their addresses. It touches neither profile nor machine. */
void deferred__read(struct deferred *deferred);

/* Completes the batch's handles: unwinds what is left, and enters what the cache lacked. */
void deferred__enter_frames(struct deferred *deferred);

/* Its snapshots share memory with the machine, so this needs the turn at the records. */
void deferred__clear(struct deferred *deferred);
