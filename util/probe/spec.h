/* Probes as users write them, in the syntax of perf probe. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/vec.h"

/* Of the group of a marker's event, before its provider. */
#define MARKER_PREFIX "sdt_"

/* FUNCTION[@FILE][+OFFSET|:LINE|%return], FILE:LINE, 0xADDRESS or sdt_PROVIDER:MARKER[@FILE]. */
struct probe_point {
	const char *function; /* a name or a glob; NULL for FILE:LINE and for an address */
	const char *file; /* or NULL */
	enum point_kind {
		POINT_ENTRY,
		POINT_OFFSET,
		POINT_LINE,
		POINT_RETURN,
		POINT_ADDRESS,
		POINT_MARKER
	} kind;
	const char *provider; /* of a marker, whose name is in @function; NULL for any */
	/* The offset, line or address. With a function, lines count from its own. */
	uint64_t number;
	/* NAME:LINE, where NAME has a dot: a file, unless a function is called that, as in Go. */
	bool might_be_function;
};

/* .NAME, ->NAME or [INDEX]. */
struct probe_step {
	enum { STEP_MEMBER, STEP_ARROW, STEP_INDEX } kind;
	const char *name;
	int64_t index;
};

enum { PROBE_MOST_STEPS = 16 };

/* [NAME=]VALUE[:TYPE] */
struct probe_argument {
	enum {
		ARGUMENT_VARIABLE,
		ARGUMENT_RETURN_VALUE,
		ARGUMENT_PARAMETERS, /* $params */
		ARGUMENT_VARIABLES, /* $vars */
		ARGUMENT_RAW, /* in the kernel's own syntax, such as +8(%di) */
	} kind;
	const char *text; /* the value, as typed */
	const char *name, *cast; /* or NULL */
	const char *variable;
	struct probe_step steps[PROBE_MOST_STEPS];
	uint32_t step_count;
};

/* [[GROUP:]EVENT=]POINT [ARGUMENT...]. Zero it before parsing, and deinit it even on failure. */
struct probe_spec {
	const char *group, *event; /* or NULL */
	struct probe_point point;
	VEC(struct probe_argument) arguments;
	uint64_t last_line; /* of a range; UINT64_MAX if it is open */
	struct arena strings;
};

struct error *probe_spec__parse(struct probe_spec *spec, const char *text);

/* FUNCTION[@FILE] or FILE, then [:FIRST[+COUNT|-LAST]]. The point is of kind POINT_LINE. */
struct error *probe_spec__parse_range(struct probe_spec *spec, const char *text);

void probe_spec__deinit(struct probe_spec *spec);

/* The kernel's limits on the names of events, groups and arguments, and on their number. */
enum {
	PROBE_LONGEST_EVENT_NAME = 63,
	PROBE_LONGEST_ARGUMENT_NAME = 32,
	PROBE_MOST_ARGUMENTS = 128,
};
