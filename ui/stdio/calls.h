/* Calls as a tree and as a table, in uftrace's layouts. */
#pragma once

#include "util/calls/summary.h"

struct calls_layout {
	unsigned int fields; /* a bit for each column, starting as CALLS_DEFAULT_FIELDS */
	bool srcline;
};

enum { CALLS_DEFAULT_FIELDS = 3 };

/* Takes "time,tid", "+module" or "none". */
struct error *calls_layout__parse_fields(unsigned int *chosen, const char *list);

struct error *calls__print_tree(const struct trace *trace, struct call_filter *filter,
				const struct calls_layout *layout);

void calls__print_summary(const struct summary *summary, const struct columns *columns,
			  const struct calls_layout *layout);
