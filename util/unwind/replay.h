/*
 * Leaves a frame as its function will: by doing what the instructions from here to a way out do to
 * the sample's registers and stack. That serves where no rule of offsets can. A function that
 * realigns its stack may keep the old stack pointer in its frame, and one that switches fibers ends
 * by jumping to a return address that it took from the new stack.
 */
#pragma once

#include "util/base/hash.h"
#include "util/unwind/dataflow.h"

/* What one body of code has been found to do on its ways out. A zeroed one is empty. */
struct replays {
	struct u64_map by_place; /* indices in @all */
	VEC(struct replay) all;
	VEC(struct replay_step) steps;
};

struct walk;

/* As walk__try_rule(), for code in a binary. */
bool replay__step(struct walk *walk);

void replays__deinit(struct replays *replays);
