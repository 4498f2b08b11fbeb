/*
 * Programs that switch stacks, as with swapcontext(). A fiber's calls lie within the call that
 * switched to it. When it switches back, the calls that it has in progress are put aside, and they
 * go on within whichever call resumes it, on whichever thread.
 */
#pragma once

#include "util/calls/agent/thread.h"

/* Puts aside the suspended fibers among the calls above the first @depth. */
void lane__suspend_fibers(const struct event_lane *lane, uint32_t depth);

/* Takes up the fiber whose switch has its return address at @slot. False if there is none. */
bool lane__resume_fiber(struct event_lane *lane, uintptr_t slot, uintptr_t thunk);
