/* Which addresses of a sample make its stack. */
#pragma once

#include "util/unwind/callchain.h"

/* One frame, before it is looked up in any map. */
struct chain_link {
	uint64_t address;
	uint8_t cpumode;
	bool is_return; /* the frame's code is a byte before @address */
	bool is_truncation; /* it is no code, but the mark that callers are missing */
};

static inline uint8_t cpumode_after(uint64_t marker, uint8_t before)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return before;
	}
}

/*
 * Calls @visit for at most @most frames, innermost first. The @sampled address stands in for the
 * first entry of @chain, which on precise events lies a few instructions later.
 */
static ALWAYS_INLINE void chain__visit(struct chain_link sampled, struct callchain chain,
				       size_t most, void (*visit)(void *, struct chain_link),
				       void *context)
{
	struct chain_link link = { .cpumode = sampled.cpumode };
	bool is_first = true;

	visit(context, sampled);
	for (size_t i = 0, visited = 1; i < chain.length && visited < most; i++) {
		link.address = chain.entries[i];
		if (link.address >= (uint64_t)PERF_CONTEXT_MAX) {
			link.cpumode = cpumode_after(link.address, link.cpumode);
			link.is_return = false;
			continue;
		}
		link.is_truncation = link.address == CALLCHAIN_TRUNCATED && i + 1 == chain.length;
		if (!is_first || link.is_truncation ||
		    (link.cpumode != sampled.cpumode && link.address != sampled.address)) {
			visit(context, link);
			visited++;
		}
		is_first = false;
		link.is_return = true;
	}
}
