/* The places where a binary or its debug info may be. */
#pragma once

#include "util/symbol/origin.h"

enum location_flags {
	HOLDS_CODE = 1 << 0, /* a binary, which may also hold its own debug info */
	HOLDS_DEBUG_INFO = 1 << 1,
	HOLDS_ALT = 1 << 2, /* dwz's file */
	/* A file here is meant to be the one, so it is used if nothing speaks against it. */
	PRESUMED = 1 << 3,
	IN_PLACE = 1 << 4, /* where it ran */
	BY_DEBUGLINK = 1 << 5,
};

struct place {
	char *path;
	int flags;
};

struct places VEC_MEMBERS(struct place);

/* What the paths are made of. Either file is NULL until it has been found. */
struct path_parts {
	const struct origin *origin;
	const struct binary *binary, *debug;
};

/* Lists the places, best first, that have any of the HOLDS_ flags in @wanted. */
void places__list(struct places *places, const struct path_parts *path_parts, int wanted);
void places__deinit(struct places *places);

/* "/lib/modules/snd-pcm.ko.xz" and "[snd_pcm]" both give "snd_pcm"; for the caller to free. */
char *module_name(const char *path);
