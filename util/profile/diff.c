#include "util/profile/diff.h"

#include <math.h>

#include "util/profile/events.h"

void compared_runs__match_names(const struct compared_runs *runs, const struct view *view)
{
	AUTO_VEC VEC(struct profile *) all = { 0 };

	array__for_each(side, runs->profiles)
		vec__append(&all, side->items, side->len);
	profiles__match_names(all.items, all.len, view__naming_detail(view));
}

/* A function is the same whether it was inlined or not. */
static struct cell lasting_cell(const struct sort_key *key, const struct sort_subject *subject,
				struct strbuf *scratch)
{
	if (key->kind != KEY_FUNCTION)
		return sort_key__cell(key, subject, scratch);

	const struct profile *profile = subject->profile;
	const struct function *function =
		profile__function(profile, profile__site(profile, subject->site)->function);

	strbuf__clear(scratch);
	strbuf__printf(scratch, "[%c] ", function->level);

	size_t mark = scratch->len;

	strbuf__puts(scratch, function->lasting_name);

	const char *shown = strbuf__text(scratch);

	return (struct cell){ CELL_TEXT, .text = shown + mark, .shown = shown };
}

static uint32_t row_for(struct diff *diff, const struct table *table, const struct row *row)
{
	const struct sort_order *order = &table->view.order;
	struct sort_subject subject = table__subject(table, row);
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	struct cell cells[SORT_ORDER_MAX];
	const char *identity[SORT_ORDER_MAX];

	for (size_t i = 0; i < order->count; i++) {
		cells[i] = lasting_cell(order->keys[i], &subject, &scratch);
		identity[i] = cells[i].shown = intern_table__keep(&diff->texts, cells[i].shown);
		if (cells[i].kind == CELL_TEXT)
			cells[i].text = intern_table__keep(&diff->texts, cells[i].text);
	}

	uint32_t handle = intern_table__add(&diff->keys, identity,
					    order->count * sizeof(*identity));

	if (handle == diff->rows.len)
		vec__push(&diff->rows,
			  (struct diff_row){ .cells = arena__dup(&diff->keys.arena, cells,
								 order->count * sizeof(*cells)) });
	return handle;
}

/* What one run gives one row. */
struct run_row {
	struct weight weight;
	uint32_t tallies_seen; /* up to the last that was counted */
};

/* Adds @tally to the row of its self time, and with children to each caller's, but to none twice.
 */
static void count_tally(const struct table *table, const uint32_t *merged, uint32_t tally,
			struct run_row *rows)
{
	struct call_path path = table__path(table, tally);
	struct weight weight = table__weight(table, tally);

	for (struct call_depth at = table__self_depth(table, path);;
	     at = call_path__outer(path, at)) {
		uint32_t handle = table__find_row(table, table->tally_contexts.items[tally],
						  call_path__site(path, at));
		struct run_row *row = handle == NO_HANDLE ? NULL : &rows[merged[handle]];

		if (row && row->tallies_seen <= tally) {
			row->tallies_seen = tally + 1;
			weight__add(&row->weight, &weight);
		}
		if (!table->view.children || !(at.frame || at.level))
			return;
	}
}

/* Rows that merge may be on one stack, so their totals cannot just be added. */
static void add_run(struct diff *diff, enum diff_side side, const struct table *table)
{
	AUTO_FREE uint32_t *merged = NEW_ARRAY(uint32_t, table->rows.len);

	vec__for_each(row, &table->ranking)
		merged[*row] = row_for(diff, table, &table->rows.items[*row]);

	AUTO_FREE struct run_row *rows = NEW_ARRAY(struct run_row, diff->rows.len);

	table__for_each_tally(tally, table)
		if (table__weight(table, tally).samples)
			count_tally(table, merged, tally, rows);
	for (size_t i = 0; i < diff->rows.len; i++)
		cost__add(&diff->rows.items[i].costs[side], table, &rows[i].weight,
			  diff->per_second);
	cost__add(&diff->total.costs[side], table, &table->passed, diff->per_second);
	weight__add(&diff->wholes[side], &table->whole);
}

struct share diff__share(const struct diff *diff, const struct diff_row *row, enum diff_side side)
{
	const struct weight *weight = &row->costs[side].weight, *whole = &diff->wholes[side];
	const struct table *table = diff->tables[side];

	return (struct share){ percent_of(table__value(table, weight), table__value(table, whole)),
			       weight->samples, whole->samples };
}

int diff__verdict(const struct diff *diff, const struct diff_row *row)
{
	if (diff->method == DIFF_COST || diff->method == DIFF_RATIO)
		return cost__verdict(&row->costs[BEFORE], &row->costs[AFTER]);
	if (share__differs(diff__share(diff, row, BEFORE), diff__share(diff, row, AFTER)))
		return COMPARE(diff__delta(diff, row), 0);
	return 0;
}

bool diff__regressed(const struct diff *diff, const struct diff_row *row, double percent)
{
	const struct cost *before = &row->costs[BEFORE], *after = &row->costs[AFTER];

	if (row != &diff->total && diff__share(diff, row, AFTER).percent < LEAST_GATED_PERCENT)
		return false;
	return cost__verdict(before, after) > 0 &&
	       cost__mean(after) >= cost__mean(before) * (1 + percent / 100);
}

static double rank(const struct diff *diff, const struct diff_row *row)
{
	switch (diff->method) {
	case DIFF_COST:
		return fabs(diff_row__change(row));
	case DIFF_DELTA_ABS:
		return fabs(diff__delta(diff, row));
	case DIFF_DELTA:
		return diff__delta(diff, row);
	default:
		return diff__share(diff, row, BEFORE).percent;
	}
}

static int by_rank(const void *a, const void *b, void *context)
{
	const struct diff *diff = context;
	const struct diff_row *left = a, *right = b;
	int order = COMPARE(rank(diff, right), rank(diff, left));

	for (size_t i = 0; !order && i < diff->tables[AFTER]->view.order.count; i++)
		order = strcmp(left->cells[i].shown, right->cells[i].shown);
	return order;
}

static uint32_t event_in(const struct profile *profile, const struct profile_event *wanted)
{
	vec__for_each(event, &profile->events)
		if (event == wanted)
			return event - profile->events.items;
	return profile__counterpart(profile, wanted);
}

void diff__init(struct diff *diff, const struct compared_runs *runs, struct view view,
		const struct profile_event *event)
{
	*diff = (struct diff){ .method = runs->method };
	array__for_each(side, runs->profiles) {
		vec__for_each(profile, side) {
			diff->per_second |= (*profile)->was_attached;
			view__limit_to(&view, &(*profile)->events.items[event_in(*profile, event)]);
		}
	}
	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		vec__for_each(profile, &runs->profiles[side]) {
			view.event = event_in(*profile, event);
			vec__push(&diff->runs[side], table__new(*profile, &view));
			add_run(diff, side, *vec__last(&diff->runs[side]));
		}
		diff->tables[side] = diff->runs[side].items[0];
	}
	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		diff->total.costs[side].runs = diff->runs[side].len;
		vec__for_each(row, &diff->rows)
			row->costs[side].runs = diff->runs[side].len;
	}
	vec__sort_with(&diff->rows, by_rank, diff);
}

void diff__deinit(struct diff *diff)
{
	array__for_each(side, diff->runs) {
		vec__for_each(table, side)
			table__free(*table);
		vec__free(side);
	}
	vec__free(&diff->rows);
	intern_table__deinit(&diff->keys);
	intern_table__deinit(&diff->texts);
}
