/* Time and calls by function. */
#pragma once

#include "util/calls/trace.h"

struct summary_row {
	const struct traced_function *function;
	uint64_t total; /* a call within a call of the same function is not counted again */
	uint64_t self;
	uint64_t calls;
	bool has_namesake; /* another row has the same name */
};

struct summary VEC_MEMBERS(struct summary_row);

typedef int summary_order(const struct summary_row *a, const struct summary_row *b);

struct summary_keys VEC_MEMBERS(summary_order *);

/* Appends the keys of a list such as "self,func". */
struct error *summary_keys__parse(struct summary_keys *keys, const char *list);

/* Rows that @keys leave equal are sorted by total time. */
struct error *summary__build(struct summary *summary, const struct trace *trace,
			     struct call_filter *filter, const struct summary_keys *keys);
