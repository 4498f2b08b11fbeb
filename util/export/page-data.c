/*
 * The page's data is one object:
 *
 *	recording, baseline	what was recorded, and where; the baseline may be null
 *	functions		names, colours and source; the first is the root, "all"
 *	nodes			the tree of all stacks, depth first: arrays of depth, function and
 *line events			what each measures, and what its samples lack
 *	contexts		the tallies, by event, lane and attributes; see page-tallies.c
 *	time, lanes, timelines	the columns, the threads, and what those did in each column
 *	spans			the longest, to be marked in the lanes
 *	liveHeap		its bytes in each column, if they were recorded
 *
 * Only the script that is built in beside it ever reads it, so it needs no version.
 */
#include "util/event/name.h"
#include "util/export/colours.h"
#include "util/export/markup.h"
#include "util/export/page.h"
#include "util/profile/gaps.h"
#include "util/profile/start-up.h"

enum {
	MOST_COLUMNS = 512,
	MOST_SPANS = 20000,
	LEVELS = 100, /* in the height of a lane that one thread fills */
};

#define POOLED                                                                                   \
	"The recording is too long for the page to know where each sample fell, so figures for " \
	"some threads or a range of time are estimates; for exact ones, export that part with --time or --tid"

struct page {
	struct export_job job; /* with a node for each line */
	int naming_detail; /* as the user asked: the lack of lines is no gap */
	char *thinning; /* the remark on it, or NULL */
	bool *is_start_up, *has_source; /* by function */
	struct flame flame;
	struct tables tables; /* of the events, borrowed from the flame */
	struct timeline timeline; /* for a comparison, one column and no lanes */
	struct page_tallies tallies;
	struct page_sources sources;
};

static void write_recording(const struct export_recording *recording, double cost_factor,
			    const char *key, struct json *json)
{
	const struct header *header = recording->header;

	json__begin_object(json, key);
	JSON_ARRAY(json, "paths", path, &recording->paths, json__string(json, NULL, *path));
	json__double(json, "costFactor", cost_factor);
	json__string(json, "host", header->hostname);
	json__string(json, "cpu", header->cpu_description);
	json__integer(json, "startTime", (int64_t)(recording->span.start / NSEC_PER_MSEC));
	json__integer(json, "duration", (int64_t)(recording->span.end - recording->span.start));
	json__end_object(json);
}

static void write_gaps(const struct page *page, uint32_t event, struct json *json)
{
	SCOPED(gaps)
	struct gaps gaps = profile__event_gaps(page->job.profile, event, page->naming_detail);

	json__begin_array(json, "gaps");
	if (page->thinning)
		json__string(json, NULL, page->thinning);
	if (page->tallies.are_pooled)
		json__string(json, NULL, POOLED);
	vec__for_each(gap, &gaps) {
		AUTO_FREE char *text = mem__printf("%.1f%% of samples %s", MAX(gap->percent, 0.1),
						   gap->text);

		if (gap->notable)
			json__string(json, NULL, text);
	}
	json__end_array(json);
}

static void write_colours(struct json *json)
{
	json__begin_object(json, "colours");
	colours__write(colours__of_span(), "span", json);
	colours__write(colours__of_heap(), "heap", json);
	colours__write(colours__of_match(), "match", json);
	colours__write(colours__of_change(0, 0), "noise", json);
	for (int verdict = -1; verdict <= 1; verdict += 2) {
		json__begin_array(json, verdict > 0 ? "grew" : "shrank");
		for (unsigned int shade = 0; shade < CHANGE_SHADES; shade++)
			colours__write(colours__of_change(verdict, shade), NULL, json);
		json__end_array(json);
	}
	json__end_object(json);
}

/* Most are false, and a page can have many thousands of functions. */
static void write_if_true(struct json *json, const char *key, bool value)
{
	if (value)
		json__bool(json, key, true);
}

static void write_function(struct page *page, const struct flame_frame *frame, struct json *json)
{
	json__begin_object(json, NULL);
	markup__write_names(frame, json);
	colours__write(colours__of_frame(frame), "colours", json);
	write_if_true(json, "inlined", frame->kind == FLAME_INLINED);
	write_if_true(json, "own", frame->own);
	write_if_true(json, "givesSelf", frame->gives_self);
	write_if_true(json, "startUp",
		      frame->function != NO_HANDLE && page->is_start_up[frame->function]);
	page_sources__write(&page->sources, frame - page->flame.frames.items, json);
	json__end_object(json);
}

static void write_tree(struct page *page, struct json *json)
{
	const struct flame *flame = &page->flame;

	JSON_ARRAY(json, "functions", frame, &flame->frames, write_function(page, frame, json));
	json__begin_object(json, "nodes");
	markup__write_tree(flame, &page->tallies.order, json);
	JSON_ARRAY(json, "line", node, &page->tallies.order,
		   json__integer(json, NULL,
				 page_sources__line_number(&page->sources,
							   flame->nodes.items[*node].site)));
	json__end_object(json);
}

/* How many nanoseconds on a lane of states one of @table's amounts takes; 0 if it takes none. */
static double time_per_amount(const struct table *table)
{
	const struct profile_event *event = table__event(table);
	uint64_t time = table->metric->unit == UNIT_NANOSECONDS ? event->total.period : 0;

	vec__for_each(other, &table->profile->events)
		if (event_attr__is_cycles(&event->attr) && other->metric->event == MADE_UP_ON_CPU)
			time = other->total.period;
	return (double)time / (double)MAX(table__value(table, &event->total), 1);
}

/* Events of time share the timeline of the first that has states. */
static size_t timeline_of(const struct page *page, size_t event)
{
	const struct table *table = page->tables.items[event];

	for (size_t i = 0; i < page->tables.len; i++)
		if (table__has_states(page->tables.items[i]) &&
		    (table__has_states(table) || time_per_amount(table)))
			return i;
	return event;
}

/* What goes after an amount: "CPU time", or for plain events their name. */
static const char *meaning_of(const struct table *table)
{
	return table->metric->unit == UNIT_COUNT && !table->metric->weigh ?
		       table__event(table)->name :
		       table->metric->meaning;
}

static void write_event(const struct page *page, size_t index, struct json *json)
{
	const struct table *table = page->tables.items[index];
	const struct profile_event *event = table__event(table);
	size_t timeline = timeline_of(page, index);

	json__begin_object(json, NULL);
	json__string(json, "name", event->name);
	json__string(json, "unit", unit__name(table->metric->unit));
	json__string(json, "meaning", meaning_of(table));
	json__bool(json, "isDuration", table->metric->is_duration);
	json__bool(json, "hasStacks", event->has_stacks);
	json__double(json, "amount", (double)table__value(table, &event->total));
	/* What turns one of its amounts into one of its timeline's. */
	json__double(json, "timelineFactor",
		     table__has_states(page->tables.items[timeline]) ? time_per_amount(table) : 1);
	write_gaps(page, table->view.event, json);
	json__integer(json, "timeline", (int64_t)timeline);
	json__end_object(json);
}

static void write_lane(const struct lane *lane, struct json *json)
{
	static const char *const kinds[] = { "all", "process", "thread" };
	AUTO_FREE char *id = mem__printf("%s%d", lane->kind == LANE_THREAD ? "t" : "p",
					 (int)lane->number);

	json__begin_object(json, NULL);
	json__string(json, "kind", kinds[lane->kind]);
	json__string(json, "id", lane->kind == LANE_ALL ? "all" : id);
	json__string(json, "name", lane->name);
	json__index(json, "number", lane->kind == LANE_ALL ? NO_HANDLE : lane->number);
	json__index(json, "parent", lane->parent);
	json__end_object(json);
}

/* The columns from the first to the last that are not empty. Nothing is rounded down to 0. */
static void write_levels(const struct activity *activity, uint32_t lane, double per_level,
			 struct json *json)
{
	uint32_t first = 0, end = activity->timeline->columns;

	while (first < end && !activity__height(activity, lane, first))
		first++;
	while (first < end && !activity__height(activity, lane, end - 1))
		end--;
	json__begin_object(json, NULL);
	json__integer(json, "first", first);
	json__double(json, "full", (double)activity__full_height(activity, lane) / per_level);
	json__begin_array(json, "levels");
	for (int state = 0; state < LANE_STATE_COUNT; state++) {
		if (!activity->amounts[state])
			continue;
		json__begin_array(json, NULL);
		for (uint32_t column = first; column < end; column++) {
			uint64_t amount = activity__amount(activity, state, lane, column);

			json__integer(json, NULL,
				      MAX((int64_t)((double)amount / per_level + 0.5), amount > 0));
		}
		json__end_array(json);
	}
	json__end_array(json);
	json__end_object(json);
}

static void write_timeline(const struct page *page, const struct table *subject, struct json *json)
{
	const struct timeline *timeline = &page->timeline;
	SCOPED(activity) struct activity activity;

	activity__init(&activity, timeline, &page->tables, subject);

	double per_level = MAX((double)activity.thread_height / LEVELS, 1);

	json__begin_object(json, NULL);
	json__string(json, "unit",
		     unit__name(activity.has_states ? UNIT_NANOSECONDS : subject->metric->unit));
	json__double(json, "amountPerLevel", per_level);
	json__begin_array(json, "states");
	for (int state = 0; state < LANE_STATE_COUNT; state++) {
		if (!activity.amounts[state])
			continue;
		json__begin_object(json, NULL);
		json__string(json, "name", lane_state__name(state) ?: meaning_of(subject));
		colours__write(colours__of_state(state), "colours", json);
		json__end_object(json);
	}
	json__end_array(json);
	json__begin_array(json, "lanes");
	for (uint32_t lane = 0; lane < timeline->lanes.len; lane++)
		write_levels(&activity, lane, per_level, json);
	json__end_array(json);
	json__end_object(json);
}

static void write_span(const struct timeline_span *span, struct json *json)
{
	json__begin_object(json, NULL);
	json__integer(json, "lane", span->lane);
	json__integer(json, "event", span->table);
	json__double(json, "start", (double)span->start);
	json__double(json, "length", (double)span->length);
	json__integer(json, "count", (int64_t)span->count);
	json__end_object(json);
}

static void write_time(const struct page *page, struct json *json)
{
	const struct timeline *timeline = &page->timeline;
	AUTO_VEC struct timeline_spans spans = { 0 };
	AUTO_VEC struct u64_vec heap = timeline__live_heap(timeline, page->job.profile);

	if (timeline->lanes.len)
		spans = timeline__spans(timeline, &page->tables, MOST_SPANS);
	JSON_ARRAY(json, "liveHeap", bytes, &heap, json__double(json, NULL, (double)*bytes));
	JSON_ARRAY(json, "spans", span, &spans, write_span(span, json));
	json__begin_object(json, "time");
	json__integer(json, "columns", timeline->columns);
	json__double(json, "columnLength", (double)timeline->column_length);
	json__end_object(json);
	JSON_ARRAY(json, "lanes", lane, &timeline->lanes, write_lane(lane, json));
	json__begin_array(json, "timelines");
	for (size_t i = 0; timeline->lanes.len && i < page->tables.len; i++) {
		if (timeline_of(page, i) == i)
			write_timeline(page, page->tables.items[i], json);
		else
			json__null(json, NULL);
	}
	json__end_array(json);
}

/* Which functions start things up and which are hot shows in tables that have no lines. */
static void examine_functions(struct page *page)
{
	const struct export_job *job = &page->job;
	const struct names *names = job->profile->names;
	struct view view = job->view;

	profile__naming(job->profile, page->naming_detail);
	export_job__naming(job);
	page->is_start_up = NEW_ARRAY(bool, names->functions.len);
	page->has_source = NEW_ARRAY(bool, names->functions.len);
	vec__for_each(event, &job->events) {
		view.event = *event;

		AUTO(table) struct table *table = table__new(job->profile, &view);

		start_up__find(table, page->is_start_up);
		if (!job->no_source)
			page_sources__choose(table, page->has_source);
	}
}

static void page__init(struct page *page, const struct export_job *job)
{
	*page = (struct page){ *job, .timeline = { .column_length = UINT64_MAX, .columns = 1 } };
	page->naming_detail = view__naming_detail(&job->view);
	/* The page makes its own groups. Here each would have a copy of the tree. */
	page->job.view.order =
		(struct sort_order){ { job->view.order.keys[job->view.order.count - 1] }, 1 };
	examine_functions(page);
	page->job.view.by_line = true;
	flame__init(&page->flame, &page->job, false, page->has_source);
	vec__for_each(layer, &page->flame.layers)
		if (!layer->is_baseline)
			vec__push(&page->tables, layer->table);
	if (!job->baseline)
		timeline__init(&page->timeline, &page->tables, MOST_COLUMNS);
	page_tallies__init(&page->tallies, &page->flame, &page->timeline);
	page->thinning = flame__thinning_remark(&page->flame);
	page_sources__init(&page->sources, job, &page->flame);
}

static void page__deinit(struct page *page)
{
	page_sources__deinit(&page->sources);
	page_tallies__deinit(&page->tallies);
	timeline__deinit(&page->timeline);
	vec__free(&page->tables);
	flame__deinit(&page->flame);
	free(page->thinning);
	free(page->is_start_up);
	free(page->has_source);
}

void page__make_data(const struct export_job *job, struct strbuf *text)
{
	AUTO(json) struct json *json = json__new_in(text);
	SCOPED(page) struct page page;

	page__init(&page, job);
	json__begin_object(json, NULL);
	write_recording(&job->recording, export_job__cost_factor(job, job->profile), "recording",
			json);
	if (job->baseline)
		write_recording(&job->baseline_recording,
				export_job__cost_factor(job, job->baseline), "baseline", json);
	json__bool(json, "isPerSecond", export_job__is_per_second(job));
	json__string(json, "search", job->search);
	json__bool(json, "hasSource", !job->no_source);
	write_colours(json);
	write_tree(&page, json);
	json__begin_array(json, "events");
	for (size_t i = 0; i < page.tables.len; i++)
		write_event(&page, i, json);
	json__end_array(json);
	page_tallies__write(&page.tallies, &page.flame, json);
	write_time(&page, json);
	json__end_object(json);
	export_job__remark(job, TAKE(page.thinning));
	export_job__remark(job, page.tallies.are_pooled ? mem__strdup(POOLED) : NULL);
	export_job__remark(job, page_sources__remark(&page.sources));
}
