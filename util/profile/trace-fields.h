/* The fields of a recording's tracepoints as attributes, for keys such as sched_switch.next_pid. */
#pragma once

#include "util/profile/attribute.h"

/* A zeroed one is empty. Its attributes never move. */
struct trace_fields {
	VEC(struct trace_field *) list;
	struct arena arena;
};

/* Adds the fields of each tracepoint of @header that is not known yet. */
void trace_fields__add(struct trace_fields *fields, const struct header *header);
void trace_fields__deinit(struct trace_fields *fields);

/*
 * Appends the attributes that @typed names, as perf spells them: "SYSTEM:EVENT.FIELD",
 * "EVENT.FIELD", "EVENT.*", "trace_fields" for all, or a FIELD that only one event has. A name
 * without a dot that is no field appends nothing, and is no error.
 */
struct error *trace_fields__find(const struct trace_fields *fields, const char *typed,
				 struct attribute_list *found);
