/*
 * Naming the code of a JIT that is still running. Its files are read only now and then, so a sample
 * keeps its bare address and its time until they have been, and only then gets its layer; see
 * jit.h. Each reading deals the layers anew, so older samples follow their functions by name.
 */
#pragma once

#include "util/symbol/dso.h"

/* Where an offset in a running JIT is kept. */
struct jit_place {
	struct dso *dso;
	uint64_t *offset;
	uint64_t time; /* of its sample; 0 if that is no longer known */
};

struct jit_places VEC_MEMBERS(struct jit_place);

/* Notes how far the map has grown, unless that has been done since a sample at @time. */
void dso__watch_running_jit(struct dso *dso, uint64_t time);

/*
 * Reads the files that have grown again, and makes each of @places the offset of the function that
 * ran. The JITs' old symbols must be out of use.
 */
void dsos__follow_running_jits(struct dsos *dsos, const struct jit_places *places);
