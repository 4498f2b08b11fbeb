#include "util/profile/diff.h"

#include <math.h>

/* Standard deviations within which 99.9% of a normal distribution lies. */
#define NOISE_DEVIATIONS 3.29

/* What its own samples say of a share's variance. It is large where a few carry much weight. */
static double variance_of_share(struct share share)
{
	double part = share.percent / 100;
	uint64_t others = share.of_samples - share.samples;

	if (!share.samples || !others)
		return 0;
	return pow(part * (1 - part), 2) * (1.0 / (double)share.samples + 1.0 / (double)others);
}

/* A two-proportion test, less half a sample on each side so that tiny counts prove nothing. */
bool share__differs(struct share before, struct share after)
{
	if (!before.of_samples || !after.of_samples)
		return false;

	double pooled = (double)(before.samples + after.samples) /
			(double)(before.of_samples + after.of_samples);
	double grain = 1.0 / (double)before.of_samples + 1.0 / (double)after.of_samples;
	double change = fabs(after.percent - before.percent) / 100 - grain / 2;
	double variance = MAX(pooled * (1 - pooled) * grain,
			      variance_of_share(before) + variance_of_share(after));

	return change > NOISE_DEVIATIONS * sqrt(variance);
}

void function__lasting_name(const struct function *function, struct strbuf *out)
{
	static const char *const clone_marks[] = { " [clone .",	 ".constprop.", ".isra.", ".part.",
						   ".lto_priv.", ".llvm.",	".cold" };
	const char *name = function__is_address(function) ? "[unknown]" : function->bare_name;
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
		if (table->view.order.keys[column]->kind != KEY_FUNCTION) {
			table__format_cell(table, row, column, key);
		} else {
			strbuf__printf(key, "[%c] ", function->level);
			function__lasting_name(function, key);
		}
		strbuf__putc(key, '\0');
	}
}

static uint32_t row_for(struct diff *diff, const struct table *table, const struct row *row)
{
	SCOPED(strbuf) struct strbuf key = { 0 };

	make_key(table, row, &key);

	uint32_t handle = intern_table__add(&diff->keys, key.items, key.len);

	if (handle < diff->rows.len)
		return handle;

	struct diff_row *added = vec__extend(&diff->rows, 1);
	const char *cell = intern_table__string(&diff->keys, handle);

	for (size_t column = 0; column < table->view.order.count; column++) {
		added->cells[column] = cell;
		cell += strlen(cell) + 1;
	}
	return handle;
}

/* Adds @leaf's own weight to its row, and with children to each caller's, but to none twice. */
static void count_leaf(struct diff *diff, const struct table *table, const uint32_t *merged,
		       const struct node *leaf)
{
	for (const struct node *node = leaf; node->parent != NO_HANDLE;
	     node = &table->nodes.items[node->parent]) {
		struct diff_row *row = node->row == NO_HANDLE ?
					       NULL :
					       &diff->rows.items[merged[node->row]];

		if (row && row->last_counted != leaf) {
			row->last_counted = leaf;
			weight__add(table == diff->after ? &row->after : &row->before, &leaf->self);
		}
		if (!table->view.children)
			return;
	}
}

/* Rows that merge may be on one stack, so their totals cannot just be added. */
static void add_rows(struct diff *diff, const struct table *table)
{
	AUTO_FREE uint32_t *merged = NEW_ARRAY(uint32_t, table->rows.len);

	vec__for_each(row, &table->ranking)
		merged[*row] = row_for(diff, table, &table->rows.items[*row]);
	vec__for_each(node, &table->nodes)
		if (node->self.samples)
			count_leaf(diff, table, merged, node);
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
	add_rows(diff, before);
	add_rows(diff, after);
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
