/*
 * Frames of Go. Its own table gives their sizes, with or without debug info.
 *
 * A goroutine's stack is in the heap, and Go leaves it for the thread's own to call C, the vdso or
 * the depths of its runtime. A sample's stack copy is then of the wrong stack. But Go keeps frame
 * pointers across the switch, so the kernel's chain of them leads on to the goroutine's callers.
 * Root may have a copy of the other stack too; see util/record/go/other-stacks.h.
 */
#pragma once

#include "util/unwind/walk.h"

/* Fails unless @address is in code from Go. */
bool go__rule(struct dso *dso, const struct arch *arch, uint64_t address, bool interrupted,
	      struct rule *rule);

/*
 * A function that switches stacks may have no frame record. The frame pointer then leads past its
 * caller, from @callee straight to @next. Sets @skipped to the caller's return address, or to 0 if
 * none was skipped. Fails if one was, and it cannot be known.
 */
bool go__find_skipped(const struct walk *walk, const struct spot *callee, const struct spot *next,
		      uint64_t *skipped);

/* For a walk that is stuck at a switch, having come from @callee. NULL unless Go called C there. */
const struct go_path *go__callers_of_c(const struct walk *walk, const struct spot *callee);
