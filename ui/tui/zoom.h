/* What the user has narrowed the profile to, on top of the command line's filter. */
#pragma once

#include "util/profile/table.h"

enum zoom_kind {
	ZOOM_DSO,
	ZOOM_THREAD,
	ZOOM_NAME,
	ZOOM_TIME,
	/* These reshape the stacks. */
	ZOOM_OWN_CODE,
	ZOOM_RECURSION,
	ZOOM_FOCUS,
	ZOOM_FOLD,
};

struct zoom {
	enum zoom_kind kind;
	char *label;
	char *text; /* the dso, the function, or the command if no id is given */
	bool of_dso; /* a focus or a fold is, and not of a function */
	const struct function_set *functions; /* borrowed, for ZOOM_NAME */
	uint32_t pid, tid; /* 0 unless they are meant */
	uint64_t start_time, end_time;
};

void zoom__deinit(struct zoom *zoom);

/* A zeroed one has none. */
struct zooms {
	VEC(struct zoom) stack; /* the latest last */
	struct filter filter;
	struct reshape_steps steps;
};

/* Takes @zoom's strings. It replaces any other of its kind, unless it is a focus or a fold. */
void zooms__push(struct zooms *zooms, struct zoom zoom);

/* Removes the latest of @kind. Returns false if there was none. */
bool zooms__remove(struct zooms *zooms, enum zoom_kind kind);

const struct zoom *zooms__find(const struct zooms *zooms, enum zoom_kind kind);

/* Narrows @view by the zooms. It is then valid until they change. */
void zooms__apply(struct zooms *zooms, struct view *view);

void zooms__deinit(struct zooms *zooms);
