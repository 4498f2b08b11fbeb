/* Time and calls by function. */
#pragma once

#include "util/base/column.h"
#include "util/calls/trace.h"

struct call_times {
	uint64_t sum, least, most;
};

struct summary_row {
	const struct traced_function *function;
	uint64_t total; /* a call within a call of the same function is not counted again */
	struct call_times each_total, each_self;
	uint64_t calls;
	bool has_namesake; /* another row has the same name */
};

struct summary VEC_MEMBERS(struct summary_row);

/* Appends the columns of a list such as "self,func", which has uftrace's names for them. */
struct error *summary_columns__parse(struct columns *columns, const char *list);

/* Rows that @keys leave equal are sorted by total time. */
struct error *summary__build(struct summary *summary, const struct trace *trace,
			     struct call_filter *filter, const struct columns *keys);
