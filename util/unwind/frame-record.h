/*
 * A *frame record* is the pair that the frame pointer leads to: its own old value, and the return
 * address. A function that makes none leaves the frame pointer at some caller's record.
 */
#pragma once

#include "util/unwind/walk.h"

/* As walk__try_rule(), taking the record for the frame's own. */
bool frame_record__step(struct walk *walk);

/* If the record is a caller's, the frame's own return address lies below it. Whether one may. */
bool frame_record__is_in_doubt(const struct walk *walk);
