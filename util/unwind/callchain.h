/* A sample's call chain, and the part of it that the kernel makes. */
#pragma once

#include "util/base/vec.h"
#include "util/data/record.h"

/* kernel.perf_event_max_stack, unless it was changed. */
enum { USUAL_MAX_STACK = 127 };

struct callchain {
	const uint64_t *entries; /* as in struct sample; may end in CALLCHAIN_TRUNCATED */
	uint32_t length;
	/*
	 * If it was unwound from a stack copy, one for each frame in user space, innermost first:
	 * the stack pointer there, or 0 if that is unknown. Otherwise NULL.
	 */
	const uint64_t *stack_pointers;
};

/*
 * The chain of a sample in @cpumode. A precise event can sample user code and only interrupt later,
 * in the kernel, whose frames are then no callers of that code and are left out.
 */
static inline struct callchain callchain__in_mode(const uint64_t *entries, uint32_t length,
						  uint8_t cpumode)
{
	struct callchain chain = { entries, length, NULL };

	if (chain.length && *chain.entries == PERF_CONTEXT_KERNEL &&
	    unlikely(cpumode == PERF_RECORD_MISC_USER))
		for (; chain.length && *chain.entries != PERF_CONTEXT_USER; chain.length--)
			chain.entries++;
	return chain;
}

static inline struct callchain callchain__of(const struct record *record)
{
	return callchain__in_mode(record->sample.callchain, record->sample.callchain_length,
				  record->cpumode);
}

/* The same, marked as truncated if the kernel stopped at its @limit of frames. May use @room. */
struct callchain callchain__limited(const struct record *record, uint32_t limit,
				    struct u64_vec *room);
