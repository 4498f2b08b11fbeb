/* What the running kernel's functions on a stack say about a wait. */
#pragma once

#include "util/base/hash.h"
#include "util/machine/machine.h"
#include "util/symbol/kallsyms.h"

enum kernel_role {
	ROLE_SCHEDULER = 1 << 0, /* on the stack of every wait, and so of no interest */
	ROLE_FUTEX = 1 << 1, /* a system call whose first argument is a futex */
	ROLE_OWN_SOFTIRQ = 1 << 2, /* runs the soft interrupts that the thread itself has raised */
};

/* A zeroed one knows no function, and neither does one read by a user who may not see addresses. */
struct kernel_frames {
	struct kallsyms symbols;
	struct u64_map roles; /* by address */
	struct u64_map starts; /* by the hash of a name; filled on first use */
};

void kernel_frames__read(struct kernel_frames *frames);
void kernel_frames__deinit(struct kernel_frames *frames);

static inline bool kernel_frames__are_known(const struct kernel_frames *frames)
{
	return frames->symbols.parts.len > 1;
}

/* The enum kernel_role of the function at @address, or 0. */
unsigned int kernel_frames__role(struct kernel_frames *frames, uint64_t address);

/* Those of all the kernel's functions in @chain. */
unsigned int kernel_frames__roles(struct kernel_frames *frames, struct callchain chain);

/* Appends a blocked thread's chain in the kernel, with its marker, if we may read it whole. */
void kernel_frames__add_stack(struct kernel_frames *frames, uint32_t tid, struct u64_vec *chain);
