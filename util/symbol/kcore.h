/* The running kernel's code, as it has been patched, from /proc/kcore. */
#pragma once

#include "util/base/arena.h"

/* Reads up to @size bytes into @arena, and cuts @size to match. NULL if they cannot be read. */
const uint8_t *kcore__read(const char *path, uint64_t address, size_t *size, struct arena *arena);
