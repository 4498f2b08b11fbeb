/*
 * Works out what was live at the heap's highest point, and what was never freed, from a recording's
 * allocations and frees. Both come out as the allocations' own samples again, at their own times,
 * so a range of a timeline shows what was allocated in it and stayed.
 *
 * The peak is only known at the end, yet nothing is copied at each new high. The blocks of the
 * highest point so far are those older than it that still live, together with those that were put
 * aside as they were freed; a new high just drops the latter.
 */
#pragma once

#include "util/profile/batch.h"
#include "util/profile/time-range.h"

struct heap_ledger;

/* Borrows its arguments. The peak is the highest within @times, and leaks count at their end. */
struct heap_ledger *heap_ledger__new(struct profile *profile, const struct time_ranges *times);
void heap_ledger__free(struct heap_ledger *ledger);

/* @sample, of heap-allocated, is from @record. Unless it @is_shown, it only adds to the level. */
void heap_ledger__allocate(struct heap_ledger *ledger, const struct record *record,
			   const struct profile_sample *sample, bool is_shown);

/* Takes a sample of heap-freed, or a fork, exec or exit. Others are ignored. */
void heap_ledger__follow(struct heap_ledger *ledger, const struct record *record);

enum heap_outcome { HEAP_AT_PEAK, HEAP_LEAKED, HEAP_OUTCOMES };

/*
 * After the last record: sets all of @sample but its event and context, valid until the next call,
 * and says what became of it. Returns false when there are no more.
 */
bool heap_ledger__next(struct heap_ledger *ledger, struct profile_sample *sample,
		       enum heap_outcome *outcome);
