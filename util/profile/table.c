/* Sums a view's tree into rows and ranks them. table-tree.c explains both with an example. */
#include "util/profile/table.h"

#include "util/profile/table-tree.h"

static void sum_nodes(struct table *table)
{
	for (size_t i = table->nodes.len; i--;) {
		struct node *node = &table->nodes.items[i];

		weight__add(&node->total, &node->self);
		if (node->parent != NO_HANDLE)
			weight__add(&table->nodes.items[node->parent].total, &node->total);
	}
}

/* The node whose self time includes that of @node: see struct function's @gives_self. */
static uint32_t keeper_of(const struct table *table, uint32_t node)
{
	const struct node *nodes = table->nodes.items;

	while (profile__function(table->profile, nodes[node].function)->gives_self &&
	       nodes[nodes[node].parent].function != NO_HANDLE)
		node = nodes[node].parent;
	return node;
}

static void move_self_to_inliners(struct table *table)
{
	for (uint32_t i = 0; table->view.inlines && i < table->nodes.len; i++) {
		struct node *node = &table->nodes.items[i];
		uint32_t keeper = node->self.samples ? keeper_of(table, i) : i;

		if (keeper != i) {
			weight__add(&table->nodes.items[keeper].self, &node->self);
			node->self = (struct weight){ 0 };
		}
	}
}

/* Walks @root's tree depth first. @open counts each row's nodes on the current path. */
static void sum_rows(struct table *table, uint32_t root, uint32_t *open)
{
	struct node *nodes = table->nodes.items;

	for (uint32_t at = nodes[root].first_child; at != root;) {
		struct node *node = &nodes[at];

		if (node->row != NO_HANDLE) {
			node->outermost = !open[node->row]++;
			weight__add(&table->rows.items[node->row].self, &node->self);
			if (node->outermost)
				weight__add(&table->rows.items[node->row].total, &node->total);
		}

		uint32_t next = node->first_child;

		for (; next == NO_HANDLE && at != root; at = nodes[at].parent) {
			if (nodes[at].row != NO_HANDLE)
				open[nodes[at].row]--;
			next = nodes[at].next_sibling;
		}
		at = next == NO_HANDLE ? root : next;
	}
}

static void find_longest(struct table *table)
{
	const struct tallies *tallies = table__tallies(table);
	AUTO_FREE uint64_t *longest = NEW_ARRAY(uint64_t, table->nodes.len);

	for (size_t i = 0; i < tallies->len; i++) {
		uint32_t leaf = table->leaves.items[i];

		if (leaf != NO_HANDLE) {
			struct tally part = filter__clip(table->view.filter, tallies->items[i]);

			leaf = table->view.children ? leaf : keeper_of(table, leaf);
			longest[leaf] = MAX(longest[leaf], part.longest);
		}
	}
	for (size_t i = table->nodes.len; i--;) {
		const struct node *node = &table->nodes.items[i];

		if (node->row != NO_HANDLE)
			table->rows.items[node->row].longest =
				MAX(table->rows.items[node->row].longest, longest[i]);
		if (node->parent != NO_HANDLE && table->view.children)
			longest[node->parent] = MAX(longest[node->parent], longest[i]);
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
	AUTO_FREE uint32_t *open = NEW_ARRAY(uint32_t, table->rows.len);
	AUTO_VEC struct u64_entries ranked = { 0 };

	for (uint32_t i = 0; i < table->nodes.len; i++)
		if (table->nodes.items[i].parent == NO_HANDLE)
			sum_rows(table, i, open);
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

struct view view__of_event(struct view view, const struct profile *profile, uint32_t event)
{
	view.event = event;
	view.children &= event < profile->events.len && profile->events.items[event].has_stacks;
	return view;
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

static struct weight sum_of_event(const struct tallies *tallies, uint32_t event)
{
	struct weight sum = { 0 };

	vec__for_each(tally, tallies)
		if (tally->key.event == event)
			weight__add(&sum, &tally->weight);
	return sum;
}

struct table *table__new(struct profile *profile, const struct view *view)
{
	struct table *table = NEW(struct table);

	table->profile = profile;
	table->view = *view;
	table->metric = view__metric(view, profile);
	table__build_tree(table, profile__naming(profile, view__naming_detail(view)));
	sum_nodes(table);
	move_self_to_inliners(table);
	rank_rows(table);
	if (table->metric->is_duration)
		find_longest(table);
	if (view->relative)
		table->whole = table->passed;
	else if (view->tallies)
		table->whole = sum_of_event(view->tallies, view->event);
	else if (view->event < profile->events.len)
		table->whole = profile->events.items[view->event].total;
	return table;
}

void table__free(struct table *table)
{
	if (!table)
		return;
	vec__free(&table->nodes);
	vec__free(&table->rows);
	vec__free(&table->leaves);
	vec__free(&table->ranking);
	free(table);
}

void table__format_cell(const struct table *table, const struct row *row, size_t column,
			struct strbuf *out)
{
	struct sort_subject subject = table__subject(table, row);

	sort_key__format(table->view.order.keys[column], &subject, out);
}
