/* The stacks under a row of a report, in perf's layouts. */
#pragma once

#include "util/profile/call-tree.h"

enum graph_layout {
	LAYOUT_GRAPH, /* a tree, in shares of the whole */
	LAYOUT_FRACTAL, /* a tree, in shares of each branch's parent */
	LAYOUT_FLAT, /* each stack, a function on each line */
	LAYOUT_FOLDED, /* each stack on one line */
	LAYOUT_NONE,
};

enum graph_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

struct graph_style {
	enum graph_layout layout;
	enum graph_value value;
	enum call_order order;
	bool order_chosen; /* else callers come first with children, and callees without */
	bool by_line; /* for the view to take over */
	double threshold; /* in percent; lighter branches are left out */
	unsigned int most_stacks; /* for each row; 0 for all */
};

#define GRAPH_STYLE_DEFAULT      \
	{                        \
		.threshold = 0.5 \
	}

/* Applies a list such as "graph,0.5,caller". */
struct error *graph_style__parse(struct graph_style *style, const char *text);

/* False if call_graph__format() would have nothing to add. */
bool call_graph__is_shown(const struct table *table, const struct row *row,
			  const struct graph_style *style);

void call_graph__format(const struct table *table, const struct row *row,
			const struct graph_style *style, struct strbuf *out);
void call_graph__print(const struct table *table, const struct row *row,
		       const struct graph_style *style);
