#include "ui/tui/lanes.h"

#include <inttypes.h>

enum { MOST_COLUMNS = 1024, MOST_SPANS = 20000 };

/* A thread that is mostly blocked is drawn as running if it ran for this part of a column. */
#define LEAST_RUNNING 0.05

/* Events of time give the threads' states, and spans. */
static bool is_wanted(const struct profile_event *event)
{
	return event->total.samples && !event->metric->on_request &&
	       event->metric->unit == UNIT_NANOSECONDS;
}

static void make_tables(struct lanes *lanes, struct profile *profile, struct view view)
{
	uint32_t shown = view.event;

	view.order.count = 0;
	view.without_rows = true;
	for (uint32_t event = 0; event < profile->events.len; event++) {
		struct view of_event = view__of_event(view, profile, event);

		if (event == shown || is_wanted(&profile->events.items[event]))
			vec__push(&lanes->tables, table__new(profile, &of_event));
		if (event == shown)
			lanes->subject = *vec__last(&lanes->tables);
	}
}

static int by_track(const void *a, const void *b)
{
	const struct timeline_span *left = a, *right = b;

	return COMPARE(left->lane, right->lane)		  ?:
		       COMPARE(left->table, right->table) ?:
							    COMPARE(right->length, left->length);
}

static void make_tracks(struct lanes *lanes)
{
	AUTO_VEC struct timeline_spans spans = timeline__spans(&lanes->timeline, &lanes->tables,
							       MOST_SPANS);
	size_t next = 0;

	vec__sort(&spans, by_track);
	for (uint32_t lane = 0; lane < lanes->timeline.lanes.len; lane++) {
		vec__push(&lanes->tracks,
			  (struct track){ TRACK_LANE, lane,
					  .name = lanes->timeline.lanes.items[lane].name });
		for (size_t first = next; next < spans.len && spans.items[next].lane == lane;
		     next++) {
			const struct timeline_span *span = &spans.items[next];
			const char *name = table__event(lanes->tables.items[span->table])->name;

			name = strchr(name, ':') ? strchr(name, ':') + 1 : name; /* after "span:" */
			if (next == first || span[-1].table != span->table)
				vec__push(&lanes->tracks,
					  (struct track){ TRACK_SPANS, lane, .name = name });
			vec__push(&vec__last(&lanes->tracks)->spans, *span);
		}
	}
}

void lanes__init(struct lanes *lanes, struct profile *profile, struct view view)
{
	*lanes = (struct lanes){ 0 };
	make_tables(lanes, profile, view);
	timeline__init(&lanes->timeline, &lanes->tables, MOST_COLUMNS);
	activity__init(&lanes->activity, &lanes->timeline, &lanes->tables, lanes->subject);
	lanes->heap = timeline__live_heap(&lanes->timeline, profile);
	if (lanes->heap.len)
		vec__push(&lanes->tracks,
			  (struct track){ TRACK_HEAP, NO_HANDLE, .name = "Live heap" });
	make_tracks(lanes);
}

void lanes__deinit(struct lanes *lanes)
{
	vec__for_each(track, &lanes->tracks)
		vec__free(&track->spans);
	vec__free(&lanes->tracks);
	vec__free(&lanes->heap);
	activity__deinit(&lanes->activity);
	timeline__deinit(&lanes->timeline);
	vec__for_each(table, &lanes->tables)
		table__free(*table);
	vec__free(&lanes->tables);
}

void lanes__label(const struct lanes *lanes, const struct track *track, struct strbuf *out)
{
	const struct lane *lane = track->kind == TRACK_HEAP ?
					  NULL :
					  &lanes->timeline.lanes.items[track->lane];

	strbuf__repeat(out, ' ',
		       (lane && lane->kind == LANE_THREAD) + (track->kind == TRACK_SPANS));
	strbuf__puts(out, track->name);
	if (lane && track->kind == TRACK_LANE && lane->kind != LANE_ALL)
		strbuf__printf(out, " %u", lane->number);
}

/* The timeline's own columns that overlap a range, which lies within the recording. */
struct overlap {
	uint32_t first, last;
};

static struct overlap overlap_of(const struct timeline *timeline, struct time_extent range)
{
	uint64_t last = (range.end - 1 - timeline->start) / timeline->column_length;

	return (struct overlap){ (range.start - timeline->start) / timeline->column_length,
				 MIN(last, timeline->columns - 1) };
}

/* Each of those columns gives the part of its amount that lies in @range. */
static double amount_in(const struct lanes *lanes, uint32_t lane, enum lane_state state,
			struct time_extent range)
{
	const struct timeline *timeline = &lanes->timeline;
	const struct profile *profile = lanes->subject->profile;
	struct overlap overlap = overlap_of(timeline, range);
	double sum = 0;

	for (uint32_t column = overlap.first; column <= overlap.last; column++) {
		uint64_t edge = timeline->start + column * timeline->column_length;
		uint64_t start = MAX(edge, profile->first_time);
		uint64_t end = MIN(edge + timeline->column_length, profile->last_time + 1);

		sum += (double)activity__amount(&lanes->activity, state, lane, column) *
		       (double)(MIN(end, range.end) - MAX(start, range.start)) /
		       (double)(end - start);
	}
	return sum;
}

static uint64_t heap_in(const struct lanes *lanes, struct time_extent range)
{
	struct overlap overlap = overlap_of(&lanes->timeline, range);
	uint64_t highest = 0;

	for (uint32_t column = overlap.first; column <= overlap.last; column++)
		highest = MAX(highest, lanes->heap.items[column]);
	return highest;
}

/* What the height of a bar shows: bytes, the threads that ran, or the event's amount. */
static double height_in(const struct lanes *lanes, const struct track *track,
			struct time_extent range)
{
	if (track->kind == TRACK_HEAP)
		return (double)heap_in(lanes, range);
	return amount_in(lanes, track->lane, lanes->activity.has_states ? LANE_RUNNING : LANE_OTHER,
			 range) /
	       (double)(range.end - range.start);
}

/* A character has one colour, so it shows the state that says most about the column. */
static struct track_cell cell_of_states(const struct lanes *lanes, const struct track *track,
					struct time_extent range, double full)
{
	double length = (double)(range.end - range.start);
	double running = height_in(lanes, track, range);

	if (amount_in(lanes, track->lane, LANE_RUNNABLE, range) / length > running + LEAST_RUNNING)
		return (struct track_cell){ glyphs->runnable, STYLE_RUNNABLE };
	if (running < LEAST_RUNNING && amount_in(lanes, track->lane, LANE_BLOCKED, range) > 0)
		return (struct track_cell){ glyphs->blocked, STYLE_BLOCKED };
	return (struct track_cell){ glyph_of_level(running / full), STYLE_RUNNING };
}

static void render_bars(const struct lanes *lanes, const struct track *track,
			const struct time_axis *axis, struct track_cell *cells)
{
	const struct activity *activity = &lanes->activity;
	bool has_states = track->kind == TRACK_LANE && activity->has_states;
	double full = 0;

	for (int column = 0; column < axis->columns; column++)
		full = MAX(full, height_in(lanes, track, time_axis__range(axis, column, column)));
	if (track->kind == TRACK_LANE) {
		double length = (double)lanes->timeline.column_length;

		full = MAX(MIN(full, (double)activity__full_height(activity, track->lane) / length),
			   (double)activity->thread_height / length);
	}
	for (int column = 0; column < axis->columns && full; column++) {
		struct time_extent range = time_axis__range(axis, column, column);

		if (has_states)
			cells[column] = cell_of_states(lanes, track, range, full);
		else
			cells[column] = (struct track_cell){
				glyph_of_level(height_in(lanes, track, range) / full), STYLE_SOURCE
			};
	}
}

static struct time_extent extent_of(const struct lanes *lanes, const struct timeline_span *span)
{
	uint64_t start = lanes->timeline.start + span->start;

	return (struct time_extent){ start, start + MAX(span->length, 1) };
}

/* The longest are drawn last, so that they stay whole. */
static void render_spans(const struct lanes *lanes, const struct track *track,
			 const struct time_axis *axis, struct track_cell *cells)
{
	for (size_t i = track->spans.len; i--;) {
		struct time_extent extent = extent_of(lanes, &track->spans.items[i]);
		int first = time_axis__column(axis, extent.start);
		int last = time_axis__column(axis, extent.end - 1);

		for (int column = first; column <= last; column++)
			cells[column] = (struct track_cell){ glyphs->horizontal, STYLE_SPAN };
		cells[last].glyph = glyphs->span_end;
		cells[first].glyph = first == last ? glyphs->vertical : glyphs->span_start;
	}
}

void lanes__render(const struct lanes *lanes, const struct track *track,
		   const struct time_axis *axis, struct track_cell *cells)
{
	for (int column = 0; column < axis->columns; column++)
		cells[column] = (struct track_cell){ " ", STYLE_PLAIN };
	(track->kind == TRACK_SPANS ? render_spans : render_bars)(lanes, track, axis, cells);
}

static const struct timeline_span *longest_in(const struct lanes *lanes, const struct track *track,
					      struct time_extent range)
{
	vec__for_each(span, &track->spans)
		if (extent_of(lanes, span).start < range.end &&
		    extent_of(lanes, span).end > range.start)
			return span;
	return NULL;
}

bool lanes__find_span(const struct lanes *lanes, const struct track *track,
		      struct time_extent *range)
{
	const struct timeline_span *span = longest_in(lanes, track, *range);

	if (span)
		*range = extent_of(lanes, span);
	return span;
}

static void describe_lane(const struct lanes *lanes, uint32_t lane, struct time_extent range,
			  struct strbuf *out)
{
	const struct metric *metric = lanes->subject->metric;

	for (enum lane_state state = 0; state < LANE_STATE_COUNT; state++) {
		if (!lanes->activity.amounts[state])
			continue;
		strbuf__puts(out, out->len ? ", " : "");
		unit__format(state == LANE_OTHER ? metric->unit : UNIT_NANOSECONDS,
			     amount_in(lanes, lane, state, range), out);
		strbuf__printf(out, " %s", lane_state__name(state) ?: metric->meaning);
	}
}

void lanes__describe(const struct lanes *lanes, const struct track *track, struct time_extent range,
		     struct strbuf *out)
{
	const struct timeline_span *span = longest_in(lanes, track, range);

	if (track->kind == TRACK_LANE) {
		describe_lane(lanes, track->lane, range, out);
	} else if (track->kind == TRACK_HEAP) {
		unit__format(UNIT_BYTES, (double)heap_in(lanes, range), out);
		strbuf__puts(out, " live at most");
	} else if (span) {
		if (span->count > 1)
			strbuf__printf(out, "%" PRIu64 " short spans took ", span->count);
		else
			strbuf__puts(out, "the longest span here took ");
		unit__format(UNIT_NANOSECONDS, (double)span->length, out);
	}
}

void pen__legend(struct pen *pen, const struct lanes *lanes)
{
	const struct track_cell samples[LANE_STATE_COUNT] = {
		{ glyph_of_level(1), STYLE_RUNNING },
		{ glyphs->runnable, STYLE_RUNNABLE },
		{ glyphs->blocked, STYLE_BLOCKED },
		{ glyph_of_level(1), STYLE_SOURCE },
	};

	for (enum lane_state state = 0; state < LANE_STATE_COUNT; state++) {
		if (!lanes->activity.amounts[state])
			continue;
		pen__repeat(pen, samples[state].style, samples[state].glyph, 2);
		pen__printf(pen, STYLE_FAINT, " %s   ",
			    lane_state__name(state) ?: lanes->subject->metric->meaning);
	}
}
