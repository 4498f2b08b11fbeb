/* Two profiles side by side. Handles mean nothing across profiles, so rows are matched by name. */
#pragma once

#include "util/profile/table.h"

/* A part of a whole, as weight and as the number of samples behind that. */
struct share {
	double percent;
	uint64_t samples, of_samples;
};

static inline struct share table__share(const struct table *table, const struct weight *weight)
{
	return (struct share){ table__percent(table, weight), weight->samples,
			       table->whole.samples };
}

/*
 * Whether two shares differ by more than chance would make them, once in a thousand. This covers
 * the luck of sampling alone, not a machine that behaved differently.
 */
bool share__differs(struct share before, struct share after);

/*
 * Appends what a function would be called in another build too: its name without parameters or
 * the compiler's clone suffixes, and for an address without a symbol, "[unknown]".
 */
void function__lasting_name(const struct function *function, struct strbuf *out);

enum diff_method { DIFF_DELTA_ABS, DIFF_DELTA, DIFF_RATIO };

struct diff_row {
	const char *cells[SORT_ORDER_MAX];
	struct weight before, after;
	const struct node *last_counted;
};

struct diff {
	const struct table *before, *after;
	enum diff_method method;
	VEC(struct diff_row) rows; /* the greatest change first, or for ratios the heaviest */
	struct intern_table keys;
};

/* The tables have the same sort keys, and must outlive @diff. */
void diff__init(struct diff *diff, const struct table *before, const struct table *after,
		enum diff_method method);
void diff__deinit(struct diff *diff);

/* 1 if the row's share, or for ratios its count, grew beyond sampling noise; -1 if it shrank. */
int diff__verdict(const struct diff *diff, const struct diff_row *row);

/* In percentage points. */
static inline double diff__delta(const struct diff *diff, const struct diff_row *row)
{
	return table__percent(diff->after, &row->after) -
	       table__percent(diff->before, &row->before);
}
