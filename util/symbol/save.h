/* Putting what a dso needs into a build-id cache. Any thread may call these, at any time. */
#pragma once

#include "util/symbol/dso.h"

/*
 * Copies the dso's binary, debug files or kernel symbols to the cache at @root, unless it already
 * holds ones as rich. A JIT's files are named by @header's start, and only what has been added to
 * them since the last call is copied. Fails with ENOENT if there is nothing to copy.
 */
struct error *dso__save(const struct dso *dso, const char *root, const struct header *header);

/* The same for a recording that rotation will remove, and with it a new copy; see claims.h. */
struct error *dso__save_while_needed(const struct dso *dso, const char *root,
				     const struct header *header);

/* Whether it is a JIT of which the recording with @header already has an entry at @root. */
bool dso__has_jit_copy(const struct dso *dso, const char *root, const struct header *header);

/* What was last seen of a JIT's map. It starts zeroed. */
struct map_watch {
	uint64_t size, time;
};

/* Notes in the cache at @root whether a running JIT's map has grown; see jit-growth.h. */
void dso__watch_map(const struct dso *dso, const char *root, const struct header *header,
		    struct map_watch *watch);

/* How a recording's header should list the dso. False if it has no identity to list. */
bool dso__describe(const struct dso *dso, struct recorded_file *file);
