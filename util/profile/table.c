#include "util/profile/table.h"

#include "util/base/pool.h"
#include "util/profile/attribute.h"
#include "util/profile/stack-tree.h"
#include "util/profile/table-tallies.h"

enum { LARGEST_ROW_ARRAY = 1 << 21 };

static uint32_t add_row(struct table *table, uint32_t tally, uint32_t site)
{
	uint32_t context = table->tally_contexts.items[tally], row = table->rows.len;
	uint64_t cell = (uint64_t)context * table->parts.len + table->parts.items[site];

	if (cell < table->row_array.len)
		table->row_array.items[cell] = row + 1;
	else
		*u64_map__at(&table->row_map, cell) = row + 1;
	vec__push(&table->rows, (struct row){ .last_tally = NO_HANDLE,
					      .tally = table__tallies(table)->items[tally].key,
					      .context = context,
					      .site = site });
	return row;
}

static void add_to_rows(struct table *table, uint32_t tally)
{
	const struct tally *whole = &table__tallies(table)->items[tally];
	uint32_t context = table->tally_contexts.items[tally], handle = NO_HANDLE;
	uint64_t longest = table->metric->is_duration ? whole->longest : 0;
	struct call_path path = table__path(table, tally);

	call_path__for_each(at, path) {
		uint32_t site = call_path__site(path, at);

		handle = table__find_row(table, context, site);
		if (unlikely(handle == NO_HANDLE)) {
			if (table->parts.items[site] == NO_HANDLE)
				continue;
			handle = add_row(table, tally, site);
		}

		struct row *row = &table->rows.items[handle];

		if (row->last_tally == tally)
			continue;
		row->last_tally = tally;
		row->tally_count++;
		weight__add(&row->total, &whole->weight);
		if (longest && table->view.children)
			row->longest = MAX(row->longest, longest);
	}
	/* A thread that was renamed, as by exec, goes by its latest name. */
	if (handle != NO_HANDLE)
		table->rows.items[handle].tally = whole->key;
	if (table->view.inlines)
		handle = table__find_row(table, context,
					 call_path__site(path, table__self_depth(table, path)));
	if (handle != NO_HANDLE) {
		struct row *row = &table->rows.items[handle];

		weight__add(&row->self, &whole->weight);
		row->longest = MAX(row->longest, longest);
	}
}

/* Ranking keeps the order of equals, so within each step of time the heaviest stay first. */
static void rank_by_time(const struct table *table, struct u64_entries *ranked)
{
	const struct attribute *time = sort_key__attribute(table->view.order.keys[0]);

	vec__for_each(entry, ranked) {
		const struct attribute_value *value =
			profile__value(table->profile, &table->rows.items[entry->key].tally, time);

		entry->value = value ? UINT64_MAX - value->number : 0;
	}
	u64_entries__rank(ranked);
}

/* Of rows that weigh the same, a caller comes before what it calls: it was seen first. */
static void rank_rows(struct table *table)
{
	AUTO_VEC struct u64_entries ranked = { 0 };

	for (uint32_t i = 0; i < table->rows.len; i++) {
		const struct weight *weight = table__rank_weight(table, &table->rows.items[i]);

		if (weight->samples)
			vec__push(&ranked, (struct u64_entry){ i, table__value(table, weight) });
	}
	u64_entries__rank(&ranked);
	if (view__is_chronological(&table->view))
		rank_by_time(table, &ranked);
	vec__for_each(entry, &ranked)
		vec__push(&table->ranking, entry->key);
}

/* Neither of the two jobs reads what the other writes. */
static void make_rows_or_tree(void *context, size_t job)
{
	struct table *table = context;

	if (job) {
		stack_tree__sort(table->tree);
		return;
	}

	size_t cells = MIN(table->contexts.len * table->parts.len, LARGEST_ROW_ARRAY);

	table->row_array = (struct u32_vec){ NEW_ARRAY(uint32_t, cells), cells, cells };
	vec__reserve(&table->rows, table->parts.len);
	table__for_each_tally(tally, table)
		add_to_rows(table, tally);
	rank_rows(table);
}

struct view view__of_event(struct view view, const struct profile *profile, uint32_t event)
{
	bool has_stacks = event < profile->events.len && profile->events.items[event].has_stacks;

	view.event = event;
	view.children &= has_stacks;
	view.with_call_trees &= has_stacks;
	return view;
}

void view__limit_to(struct view *view, const struct profile_event *event)
{
	if (event->metric->is_duration || event->attr.type == PERF_TYPE_TRACEPOINT)
		return;
	view->without_kernel |= event->attr.exclude_kernel;
	view->without_user |= event->attr.exclude_user;
}

const struct metric *view__metric(const struct view *view, const struct profile *profile)
{
	if (view->event >= profile->events.len)
		return metric__of_periods(&(struct perf_event_attr){ 0 }, "");

	const struct profile_event *event = &profile->events.items[view->event];
	bool wants_second = view->metric && event->second &&
			    !strcmp(event->second->name, view->metric);

	return wants_second ? event->second : event->metric;
}

bool view__is_chronological(const struct view *view)
{
	const struct attribute *first = view->order.count ?
						sort_key__attribute(view->order.keys[0]) :
						NULL;

	return first && first->steps_in_time;
}

int view__naming_detail(const struct view *view)
{
	return (sort_order__detail(&view->order) & PROFILE_LINES) |
	       (view->by_line ? PROFILE_LINES : 0) | (view->inlines ? PROFILE_INLINES : 0);
}

static struct weight sum_of_event(const struct table *table)
{
	struct weight sum = { 0 };

	vec__for_each(tally, table__tallies(table))
		if (tally->key.event == table->view.event &&
		    view__shows_level(&table->view, table->profile, tally->key.stack))
			weight__add(&sum, &tally->weight);
	return sum;
}

struct table *table__new(struct profile *profile, const struct view *view)
{
	struct table *table = NEW(struct table);

	table->profile = profile;
	table->view = *view;
	table->metric = view__metric(view, profile);
	table->naming = profile__naming(profile, view__naming_detail(view));
	table__choose_tallies(table);
	if (!view->without_rows) {
		table->tree = stack_tree__new(table);
		pool__for_each(view->with_call_trees ? 2 : 1, make_rows_or_tree, table);
	}
	if (view->relative)
		table->whole = table->passed;
	else if (view->tallies || view->without_kernel || view->without_user)
		table->whole = sum_of_event(table);
	else if (view->event < profile->events.len)
		table->whole = profile->events.items[view->event].total;
	return table;
}

void table__free(struct table *table)
{
	if (!table)
		return;
	vec__free(&table->rows);
	vec__free(&table->ranking);
	vec__free(&table->contexts);
	vec__free(&table->tally_contexts);
	vec__free(&table->parts);
	vec__free(&table->lone_sites);
	vec__free(&table->row_array);
	u64_map__deinit(&table->row_map);
	reshaped_stacks__free(table->reshaped);
	vec__free(&table->start_up);
	stack_tree__free(table->tree);
	free(table);
}

static inline void prefetch_values(const struct profile *profile, const struct row *next,
				   const struct row *later)
{
	struct attribute_values values = profile__values(profile, next->tally.values);

	for (size_t i = 0; i < values.len; i += 2)
		__builtin_prefetch(&values.items[i]);
	__builtin_prefetch(&profile->value_sets.items.items[later->tally.values]);
}

const struct row *table__ranked_row(const struct table *table, size_t rank)
{
	enum { STEP = 4 }; /* between the links from a row to its name */
	const struct profile *profile = table->profile;
	const struct row *rows = table->rows.items;
	const uint32_t *ranked = &table->ranking.items[rank];

	if (table->ranking.len - rank > (size_t)4 * STEP) {
		const struct site *next = profile__site(profile, rows[ranked[STEP]].site);
		const struct site *later = profile__site(profile,
							 rows[ranked[(size_t)2 * STEP]].site);

		__builtin_prefetch(profile__function(profile, next->function)->name);
		__builtin_prefetch(profile__function(profile, later->function));
		__builtin_prefetch(&profile__function(profile, later->function)->level);
		__builtin_prefetch(profile__site(profile, rows[ranked[(size_t)3 * STEP]].site));
		prefetch_values(profile, &rows[ranked[STEP]], &rows[ranked[(size_t)2 * STEP]]);
		__builtin_prefetch(&rows[ranked[(size_t)4 * STEP]]);
		__builtin_prefetch(&rows[ranked[(size_t)4 * STEP]].site);
	}
	return &rows[*ranked];
}

void table__format_cell(const struct table *table, const struct row *row, size_t column,
			struct strbuf *out)
{
	struct sort_subject subject = table__subject(table, row);

	sort_key__format(table->view.order.keys[column], &subject, out);
}
