/*
 * The page filters by event, thread, attribute and time, so it gets a tally for each combination of
 * those with a stack. A long recording has too many. Then each stack's light tallies are pooled, a
 * few at a time, and one drawn by weight stands for its pool. What a stack weighs in all stays
 * exact. What it weighs in a thread or a range of time is as if it had been sampled less often.
 */
#include "util/export/page.h"

/* With these, the packed data stays under 10 MB. */
enum { MOST_NODES = 400000, MOST_TALLIES = 600000 };

static uint32_t context_of(struct page_tallies *tallies, struct intern_table *known,
			   struct page_context context)
{
	const uint32_t key[] = { context.layer, context.lane, context.example.values };
	uint32_t handle = intern_table__add(known, key, sizeof(key));

	if (handle == tallies->contexts.len)
		vec__push(&tallies->contexts, context);
	return handle;
}

struct collector {
	struct page_tallies *tallies;
	const struct flame *flame;
	const struct timeline *timeline;
	uint32_t *places; /* by node */
	struct intern_table contexts;
	struct u64_entries pieces;
};

static void add_moment(struct collector *collector, uint32_t number, const struct moment *moment)
{
	const struct flame_layer *layer = &collector->flame->layers.items[number];
	const struct timeline *timeline = collector->timeline;
	struct tally_key key = table__tallies(layer->table)->items[moment->tally].key;
	uint32_t leaf = layer->leaves.items[moment->tally];

	if (leaf == NO_HANDLE)
		return;

	uint32_t lane = timeline->lanes.len ? timeline->task_lanes.items[key.task] : NO_HANDLE;
	uint32_t context = context_of(collector->tallies, &collector->contexts,
				      (struct page_context){ number, lane, key });

	timeline__split(timeline, moment, table__value(layer->table, &moment->weight),
			&collector->pieces);
	vec__for_each(piece, &collector->pieces)
		vec__push(&collector->tallies->list,
			  (struct page_tally){
				  context, collector->places[leaf], piece->key,
				  piece == collector->pieces.items ? moment->weight.samples : 0,
				  piece->value });
}

/* A profile that was read without times has one moment for each tally. */
static void add_layer(struct collector *collector, uint32_t number)
{
	const struct table *table = collector->flame->layers.items[number].table;

	table__for_each_moment(moment, table)
		add_moment(collector, number, moment);
	if (!(table->profile->detail & PROFILE_TIMES))
		table__for_each_tally(tally, table)
			add_moment(collector, number,
				   &(struct moment){ tally,
						     .weight = table__weight(table, tally) });
}

static void collect(struct page_tallies *tallies, const struct flame *flame,
		    const struct timeline *timeline)
{
	AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, tallies->order.len);
	struct collector collector = { tallies, flame, timeline, .places = places };

	for (size_t place = 0; place < tallies->order.len; place++)
		places[tallies->order.items[place]] = place;
	for (uint32_t number = 0; number < flame->layers.len; number++)
		add_layer(&collector, number);
	intern_table__deinit(&collector.contexts);
	vec__free(&collector.pieces);
}

static uint32_t layer_of(const struct page_tallies *tallies, const struct page_tally *tally)
{
	return tallies->contexts.items[tally->context].layer;
}

static int by_context(const void *a, const void *b)
{
	const struct page_tally *left = a, *right = b;

	return COMPARE(left->context, right->context)	  ?:
		       COMPARE(left->place, right->place) ?:
							    COMPARE(left->column, right->column);
}

/*
 * Within a place, tallies go by context. Those are numbered layer by layer, so a pool's tallies are
 * near in thread and in time. qsort() copies what it sorts, so it gets one place at a time.
 */
static void sort_by_place(struct page_tallies *tallies)
{
	struct page_tally *list = tallies->list.items;
	size_t places = tallies->order.len;
	AUTO_FREE size_t *ends = NEW_ARRAY(size_t, places);
	AUTO_FREE size_t *next = NEW_ARRAY(size_t, places);

	vec__for_each(tally, &tallies->list)
		ends[tally->place]++;
	for (size_t place = 1; place < places; place++) {
		next[place] = ends[place - 1];
		ends[place] += ends[place - 1];
	}
	for (size_t place = 0, first = 0; place < places; first = ends[place++]) {
		while (next[place] < ends[place]) {
			struct page_tally *here = &list[next[place]], found = *here;

			*here = list[next[found.place]];
			list[next[found.place]++] = found;
		}
		if (ends[place] - first > 1)
			qsort(&list[first], ends[place] - first, sizeof(*list), by_context);
	}
}

/* Adds up equal tallies, and pools those of a stack while they weigh at most @most in its layer. */
static void pool(struct page_tallies *tallies, const uint64_t *most)
{
	struct page_tally *list = tallies->list.items;
	size_t kept = 0;

	vec__for_each(tally, &tallies->list) {
		struct page_tally *last = &list[kept ? kept - 1 : 0];
		uint64_t sum = last->amount + tally->amount;
		uint32_t layer = layer_of(tallies, tally);

		if (!kept || last->place != tally->place || layer_of(tallies, last) != layer ||
		    (by_context(last, tally) && (!most[layer] || sum > most[layer]))) {
			list[kept++] = *tally;
			continue;
		}
		if (sum && hash__pair(tally - list, most[layer]) % sum < tally->amount) {
			last->context = tally->context;
			last->column = tally->column;
		}
		last->samples += tally->samples;
		last->amount = sum;
	}
	tallies->list.len = kept;
}

void page_tallies__init(struct page_tallies *tallies, struct flame *flame,
			const struct timeline *timeline)
{
	AUTO_FREE uint64_t *most = NEW_ARRAY(uint64_t, flame->layers.len);

	flame__make_tree(flame, MOST_NODES);
	*tallies = (struct page_tallies){ .order = flame__in_order(flame) };
	collect(tallies, flame, timeline);
	sort_by_place(tallies);
	pool(tallies, most);

	size_t distinct = tallies->list.len;

	for (uint64_t pools = 4UL * MOST_TALLIES; pools && tallies->list.len > MOST_TALLIES;
	     pools /= 2) {
		for (size_t i = 0; i < flame->layers.len; i++) {
			const struct table *table = flame->layers.items[i].table;

			most[i] = table__value(table, &table->passed) / pools;
		}
		pool(tallies, most);
	}
	tallies->are_pooled = tallies->list.len < distinct && timeline->lanes.len;
	vec__sort(&tallies->list, by_context);
}

void page_tallies__deinit(struct page_tallies *tallies)
{
	vec__free(&tallies->contexts);
	vec__free(&tallies->list);
	vec__free(&tallies->order);
}

static void write_labels(const struct profile *profile, const struct tally_key *example,
			 struct json *json)
{
	struct attribute_values values = profile__values(profile, example->values);
	struct sort_subject subject = { profile, *example, NO_HANDLE, NO_HANDLE };

	json__begin_object(json, "labels");
	vec__for_each(value, &values) {
		SCOPED(strbuf) struct strbuf text = { 0 };

		export__format_key(&value->attribute->key, &subject, &text);
		json__string(json, value->attribute->key.name, strbuf__text(&text));
	}
	json__end_object(json);
}

struct tally_run {
	const struct page_tally *items;
	size_t len;
};

/* Where all samples weigh the same, the amounts follow from their numbers. */
static void write_run(struct tally_run run, struct json *json)
{
	uint64_t each = run.items->amount / MAX(run.items->samples, 1);
	bool is_uniform = true;

	JSON_ARRAY(json, "node", tally, &run,
		   json__integer(json, NULL,
				 tally->place - (tally == run.items ? 0 : tally[-1].place)));
	JSON_ARRAY(json, "column", tally, &run, json__integer(json, NULL, tally->column));
	JSON_ARRAY(json, "samples", tally, &run, json__integer(json, NULL, tally->samples));
	vec__for_each(tally, &run)
		is_uniform &= tally->amount == each * tally->samples;
	json__double(json, "scale", is_uniform ? (double)each : 1);
	if (!is_uniform)
		JSON_ARRAY(json, "amount", tally, &run,
			   json__double(json, NULL, (double)tally->amount));
}

void page_tallies__write(const struct page_tallies *tallies, const struct flame *flame,
			 struct json *json)
{
	const struct page_tally *next = tallies->list.items;

	json__begin_array(json, "contexts");
	for (uint32_t number = 0; number < tallies->contexts.len; number++) {
		const struct page_context *context = &tallies->contexts.items[number];
		const struct flame_layer *layer = &flame->layers.items[context->layer];
		struct tally_run run = { next, 0 };

		for (; next <= vec__last(&tallies->list) && next->context == number; next++)
			run.len++;
		if (!run.len)
			continue;
		json__begin_object(json, NULL);
		json__integer(json, "event", layer->event);
		json__bool(json, "inBaseline", layer->is_baseline);
		json__index(json, "lane", context->lane);
		write_labels(layer->table->profile, &context->example, json);
		write_run(run, json);
		json__end_object(json);
	}
	json__end_array(json);
}
