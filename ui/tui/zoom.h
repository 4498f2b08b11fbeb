/* What the user has narrowed the profile to, on top of the command line's filter. */
#pragma once

#include "util/profile/filter.h"

enum zoom_kind { ZOOM_DSO, ZOOM_THREAD, ZOOM_NAME, ZOOM_TIME, ZOOM_KINDS };

struct zoom {
	enum zoom_kind kind;
	char *label;
	char *text; /* the dso, the piece of a name, or the command if no id is given */
	uint32_t pid, tid; /* 0 unless they are meant */
	uint64_t start_time, end_time;
};

void zoom__deinit(struct zoom *zoom);

/* A zeroed one has none. */
struct zooms {
	struct zoom stack[ZOOM_KINDS]; /* at most one of each kind, the latest last */
	size_t count;
	struct filter filter;
};

/* Takes @zoom's strings. It replaces any other of its kind. */
void zooms__push(struct zooms *zooms, struct zoom zoom);

/* Returns false if there was none. */
bool zooms__remove(struct zooms *zooms, enum zoom_kind kind);

const struct zoom *zooms__find(const struct zooms *zooms, enum zoom_kind kind);

/* @base narrowed by the zooms; valid until they change. */
const struct filter *zooms__filter(struct zooms *zooms, const struct filter *base);

void zooms__deinit(struct zooms *zooms);
