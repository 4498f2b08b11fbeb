/*
 * On arm64 a call leaves its return address in a register, and a function that calls no other never
 * stores it, even when built with frame pointers. The kernel's chain then skips that function's
 * caller. A sample that holds the link register lets us put the caller back.
 */
#pragma once

#include "util/symbol/maps.h"
#include "util/unwind/callchain.h"
#include "util/unwind/rules.h"

/* @chain is the kernel's, from @record. The result may lie in @room. */
struct callchain callchain__with_link(struct callchain chain, const struct record *record,
				      struct rules *rules, struct maps *maps, struct u64_vec *room);
