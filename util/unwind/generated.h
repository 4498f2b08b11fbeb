/*
 * The step out of code that a JIT made, where calls push their return address.
 *
 * Most of it keeps frame records, but no function has one in its prologue or its epilogue. Where
 * the record is in doubt, the instructions decide, from the process or from its jitdump. A perf map
 * has none. Then other samples do: those that leave no doubt show who calls each function.
 */
#pragma once

#include "util/unwind/walk.h"

/* As walk__try_rule(). */
bool generated__step(struct walk *walk);
