#include "util/profile/diff.h"

#include <math.h>

/* Standard deviations within which 99.9% of a normal distribution lies. */
#define NOISE_DEVIATIONS 3.29

/* A two-proportion test, less half a sample on each side so that tiny counts prove nothing. */
bool share__differs(struct share before, struct share after)
{
	if (!before.of_samples || !after.of_samples)
		return false;

	double pooled = (double)(before.samples + after.samples) /
			(double)(before.of_samples + after.of_samples);
	double grain = 1.0 / (double)before.of_samples + 1.0 / (double)after.of_samples;
	double change = fabs(after.percent - before.percent) / 100 - grain / 2;

	return change > NOISE_DEVIATIONS * sqrt(pooled * (1 - pooled) * grain);
}

void function__lasting_name(const struct function *function, struct strbuf *out)
{
	static const char *const clone_marks[] = { " [clone .",	 ".constprop.", ".isra.", ".part.",
						   ".lto_priv.", ".llvm.",	".cold" };
	const char *name = function__is_address(function) ? "[unknown]" : function->name;
	size_t length = strlen(name);

	array__for_each(mark, clone_marks) {
		const char *found = strstr(name, *mark);

		if (found && found > name)
			length = MIN(length, (size_t)(found - name));
	}
	strbuf__add(out, name, length);
}

/* The cells, each with its terminator. A function is the same whether it was inlined or not. */
static void make_key(const struct table *table, const struct row *row, struct strbuf *key)
{
	const struct profile *profile = table->profile;
	const struct function *function =
		profile__function(profile, profile__site(profile, row->site)->function);

	strbuf__clear(key);
	for (size_t column = 0; column < table->view.order.count; column++) {
		if (strcmp(table->view.order.keys[column]->name, "symbol")) {
			table__format_cell(table, row, column, key);
		} else {
			strbuf__printf(key, "[%c] ", function->level);
			function__lasting_name(function, key);
		}
		strbuf__putc(key, '\0');
	}
}

static struct diff_row *row_for(struct diff *diff, const struct strbuf *key)
{
	uint32_t handle = intern_table__add(&diff->keys, key->items, key->len);

	if (handle < diff->rows.len)
		return &diff->rows.items[handle];

	struct diff_row *row = vec__extend(&diff->rows, 1);
	const char *cell = intern_table__string(&diff->keys, handle);

	for (size_t column = 0; column < diff->after->view.order.count; column++) {
		row->cells[column] = cell;
		cell += strlen(cell) + 1;
	}
	return row;
}

static void add_rows(struct diff *diff, const struct table *table, bool after)
{
	SCOPED(strbuf) struct strbuf key = { 0 };

	vec__for_each(handle, &table->ranking) {
		const struct row *row = &table->rows.items[*handle];

		make_key(table, row, &key);

		struct diff_row *match = row_for(diff, &key);

		weight__add(after ? &match->after : &match->before, table__rank_weight(table, row));
	}
}

static double rank(const struct diff *diff, const struct diff_row *row)
{
	if (diff->method == DIFF_RATIO)
		return table__percent(diff->before, &row->before);
	return diff->method == DIFF_DELTA ? diff__delta(diff, row) : fabs(diff__delta(diff, row));
}

static int by_rank(const void *a, const void *b, void *context)
{
	const struct diff *diff = context;
	const struct diff_row *left = a, *right = b;
	int order = COMPARE(rank(diff, right), rank(diff, left));

	for (size_t column = 0; !order && column < diff->after->view.order.count; column++)
		order = strcmp(left->cells[column], right->cells[column]);
	return order;
}

void diff__init(struct diff *diff, const struct table *before, const struct table *after,
		enum diff_method method)
{
	*diff = (struct diff){ .before = before, .after = after, .method = method };
	add_rows(diff, before, false);
	add_rows(diff, after, true);
	vec__sort_with(&diff->rows, by_rank, diff);
}

/* A count of n random samples has a standard deviation of the root of n. */
static double variance_of_period(const struct weight *weight)
{
	return pow((double)weight->period, 2) / (double)MAX(weight->samples, 1);
}

int diff__verdict(const struct diff *diff, const struct diff_row *row)
{
	double change = (double)row->after.period - (double)row->before.period;
	double noise = NOISE_DEVIATIONS *
		       sqrt(variance_of_period(&row->before) + variance_of_period(&row->after));

	if (diff->method == DIFF_RATIO)
		return fabs(change) > noise ? COMPARE(change, 0) : 0;
	if (share__differs(table__share(diff->before, &row->before),
			   table__share(diff->after, &row->after)))
		return COMPARE(diff__delta(diff, row), 0);
	return 0;
}

void diff__deinit(struct diff *diff)
{
	vec__free(&diff->rows);
	intern_table__deinit(&diff->keys);
}
