/* Call chains from the registers and stack copies in samples. */
#pragma once

#include "arch/arch.h"
#include "util/symbol/maps.h"
#include "util/unwind/callchain.h"
#include "util/unwind/runtime.h"

/* A full stack copy of the smallest 64-bit frames. Deeper stacks are marked as truncated. */
enum { UNWIND_MAX_FRAMES = 4096 };

/* Remembers how to leave each address that it has seen, for all processes. Dsos must outlive it. */
struct unwinder;

/*
 * @arch is the recorded kernel's. If it is NULL, unknown, no stack gets past its first frame.
 * @live says that samples were taken just now, so that their processes' memory may be read.
 */
struct unwinder *unwinder__new(const struct arch *arch, bool live);
void unwinder__free(struct unwinder *unwinder);

/*
 * The kernel's part of a sample's chain, then the user frames, in the form that struct sample
 * describes. It ends in CALLCHAIN_TRUNCATED unless it reaches an outermost frame. Valid until the
 * next call. @walker may be NULL.
 */
struct callchain unwinder__callchain(struct unwinder *unwinder, struct maps *maps,
				     const struct record *record, struct runtime_walker *walker);

/*
 * The same with no walker, for an unwinder that is used in no other way. Fails if CFI is not
 * enough. So neither the chain nor the failure depends on which samples the unwinder has seen.
 */
bool unwinder__follow_cfi(struct unwinder *unwinder, struct maps *maps, const struct record *record,
			  struct callchain *chain);

/* Holds a chain for a thread that does not own the unwinder. A zeroed one is empty. */
struct chain_room {
	struct u64_vec entries, stack_pointers;
};

void chain_room__deinit(struct chain_room *room);

/*
 * Puts in @room what unwinder__callchain() would give with no walker, or fails if that takes more
 * than the rules that @unwinder has already. It changes nothing else, so any number of threads may
 * call it at once, while none calls unwinder__callchain() or changes @maps.
 */
bool unwinder__try(const struct unwinder *unwinder, const struct maps *maps,
		   const struct record *record, struct chain_room *room);
