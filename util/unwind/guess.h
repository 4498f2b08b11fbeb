/*
 * The step out of code for which there is no rule: what a JIT generated, and what has no CFI and
 * could not be worked out. Most such code keeps a frame pointer. But where it does not, the frame
 * pointer is still its caller's, and following it would skip that caller. So it is checked first.
 */
#pragma once

#include "util/unwind/walk.h"

/* As walk__step(), whatever the frame's rule. */
bool guess__step(struct walk *walk);

/* Whether the walk's frame, of any rule, can be trusted to have a frame record. */
bool guess__keeps_record(const struct walk *walk);
