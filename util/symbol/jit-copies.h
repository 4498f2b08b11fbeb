/*
 * The cache's copies of JIT files, which belong to one recording each. A recording is known by the
 * wall clock of its header. The files of a series share their copies by hard links, so a JIT's
 * symbols are stored once, and go when the last recording that needs them does.
 *
 * Both functions do nothing for a NULL @root or a recording of 0.
 */
#pragma once

#include "util/base/compiler.h"

enum shared_jits { JITS_ALL, JITS_STILL_RUNNING };

/* Gives recording @to the copies of @from that it lacks. One that fails is copied again later. */
void jit_copies__share(const char *root, uint64_t from, uint64_t to, enum shared_jits which);

void jit_copies__remove(const char *root, uint64_t recording);
