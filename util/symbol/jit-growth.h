/*
 * A JIT's map has no times, yet one address may hold several functions in turn. So the recorder
 * watches the map grow, and keeps a list beside its copy. A line of the list says that the map
 * reached SIZE bytes between two times on the samples' clock:
 *
 *	profiler map growth 1
 *	SIZE EARLIEST LATEST
 */
#pragma once

#include "util/base/strbuf.h"

#define JIT_GROWTH_HEADING "profiler map growth 1\n"
#define JIT_GROWTH_FORMAT "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n"

struct jit_growth {
	uint64_t size, earliest, latest;
};

struct jit_growths VEC_MEMBERS(struct jit_growth);

/* Leaves @growths empty unless what was @seen says when each line of @map was made. */
void jit_growths__adopt(struct jit_growths *growths, const struct jit_growths *seen,
			const struct strbuf *map);

/* The same from the recorder's list. */
void jit_growths__parse(struct jit_growths *growths, const char *text, const struct strbuf *map);
