/*
 * The page filters by event, thread, attribute and time, so it gets a tally for each combination of
 * those with a stack. Where that makes too many, time gets coarser first, and then rare stacks.
 */
#include "util/export/page.h"

/* With these, the packed data stays under 10 MB and a choice is answered in 100 ms. */
enum { MOST_NODES = 400000, MOST_TALLIES = 600000 };
enum { FEWEST_COLUMNS = 24, FEWEST_NODES = 1000 };

static uint32_t context_of(struct page_tallies *tallies, struct intern_table *known,
			   struct page_context context)
{
	const uint32_t key[] = { context.layer, context.lane, context.example.values };
	uint32_t handle = intern_table__add(known, key, sizeof(key));

	if (handle == tallies->contexts.len)
		vec__push(&tallies->contexts, context);
	return handle;
}

static void collect(struct page_tallies *tallies, const struct flame *flame,
		    const struct timeline *timeline)
{
	AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, tallies->order.len);
	SCOPED(intern_table) struct intern_table known = { 0 };
	AUTO_VEC struct u64_entries pieces = { 0 };

	for (size_t place = 0; place < tallies->order.len; place++)
		places[tallies->order.items[place]] = place;
	for (uint32_t number = 0; number < flame->layers.len; number++) {
		const struct flame_layer *layer = &flame->layers.items[number];

		for (size_t i = 0; i < layer->leaves.len; i++) {
			const struct tally *tally = &table__tallies(layer->table)->items[i];

			if (layer->leaves.items[i] == NO_HANDLE)
				continue;

			uint32_t lane = timeline->lanes.len ?
						timeline->task_lanes.items[tally->key.task] :
						NO_HANDLE;
			uint32_t context = context_of(
				tallies, &known, (struct page_context){ number, lane, tally->key });

			timeline__split(timeline, tally, table__value(layer->table, &tally->weight),
					&pieces);
			vec__for_each(piece, &pieces)
				vec__push(&tallies->list,
					  (struct page_tally){
						  context, places[layer->leaves.items[i]],
						  piece->key,
						  piece == pieces.items ? tally->weight.samples : 0,
						  piece->value });
		}
	}
}

static int in_order(const void *a, const void *b)
{
	const struct page_tally *left = a, *right = b;

	return COMPARE(left->context, right->context)	  ?:
		       COMPARE(left->place, right->place) ?:
							    COMPARE(left->column, right->column);
}

/* Rounds columns down to the grain, which keeps the order, and adds up what then is equal. */
static void merge(struct page_tallies *tallies)
{
	struct page_tally *list = tallies->list.items;
	size_t kept = 0;

	vec__for_each(tally, &tallies->list) {
		tally->column -= tally->column % tallies->grain;
		if (kept && !in_order(&list[kept - 1], tally)) {
			list[kept - 1].samples += tally->samples;
			list[kept - 1].amount += tally->amount;
		} else {
			list[kept++] = *tally;
		}
	}
	tallies->list.len = kept;
}

static void build(struct page_tallies *tallies, const struct flame *flame,
		  const struct timeline *timeline)
{
	page_tallies__deinit(tallies);
	tallies->order = flame__in_order(flame);
	tallies->grain = 1;
	collect(tallies, flame, timeline);
	vec__sort(&tallies->list, in_order);
	merge(tallies);
	while (tallies->list.len > MOST_TALLIES &&
	       timeline->columns / tallies->grain >= 2 * FEWEST_COLUMNS) {
		tallies->grain *= 2;
		merge(tallies);
	}
}

void page_tallies__init(struct page_tallies *tallies, struct flame *flame,
			const struct timeline *timeline)
{
	size_t most_nodes = MOST_NODES;

	*tallies = (struct page_tallies){ 0 };
	for (;;) {
		flame__thin(flame, most_nodes);
		build(tallies, flame, timeline);
		/* The last time, no thinning could get it down to what was asked. */
		if (tallies->list.len <= MOST_TALLIES || flame->tree.nodes.len > most_nodes ||
		    most_nodes < FEWEST_NODES)
			return;
		most_nodes = flame->tree.nodes.len * MOST_TALLIES / tallies->list.len * 2 / 3;
	}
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
