/*
 * Counts a recording's samples on all CPUs.
 *
 * Each thread carries a batch through the same steps. A step that changes something shared is
 * taken in turns, in the order of the batches, and the others are taken at any time:
 *
 *	in turn:      follow records       enter frames       enter stacks       add to tallies
 *	at any time:             read stacks            pack them       add to own cache
 *
 * So the profile is the same, handle for handle, with any number of threads.
 */
#pragma once

#include "util/profile/intake.h"

struct reading;

/* Borrows its arguments. */
struct error *reading__new(struct profile *profile, struct reader *reader,
			   const struct selection *selection, struct reading **reading);
void reading__free(struct reading *reading);
DEFINE_AUTO(reading);

/*
 * Reads to the end, or until about @deadline, which may be NEVER. The profile then holds all that
 * has been read, even after an error: the user may only have stopped the reading.
 */
struct error *reading__continue(struct reading *reading, uint64_t deadline);
bool reading__is_done(const struct reading *reading);

/* All of the above at once. */
struct error *profile__read(struct profile *profile, struct reader *reader,
			    const struct selection *selection);
