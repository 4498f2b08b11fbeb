#include "ui/tui/timeline.h"

#include "ui/tui/pages.h"
#include "ui/tui/terminal.h"

enum { LEAP = 10 };

struct timeline_screen {
	struct screen screen;
	int cursor, anchor; /* columns; the range lies between them */
	bool anchored;
};

static const struct screen_type type;

static int column_count(void)
{
	return MAX(terminal__width() - 2, 1);
}

static uint64_t duration(const struct profile *profile)
{
	return profile->last_time - profile->first_time + 1;
}

static int column_of(const struct profile *profile, uint64_t time)
{
	__uint128_t since = MAX(time, profile->first_time) - profile->first_time;

	return (int)MIN(since * column_count() / duration(profile), (uint64_t)column_count() - 1);
}

/* The first time that falls in @column. */
static uint64_t time_of(const struct profile *profile, int column)
{
	__uint128_t scaled = (__uint128_t)duration(profile) * column + column_count() - 1;

	return profile->first_time + (uint64_t)(scaled / column_count());
}

/* For each stack, whether the view's filter passes its innermost function. */
static bool *passing_stacks(const struct browser *browser)
{
	struct profile *profile = browser->profile;
	const struct view *view = &browser->table->view;
	const struct naming *naming = profile__naming(profile, view__naming_detail(view));
	AUTO_FREE bool *sites = NEW_ARRAY(bool, profile->names->sites.len);
	bool *stacks = NEW_ARRAY(bool, profile->stacks.items.len);

	for (uint32_t i = 0; i < profile->names->sites.len; i++)
		sites[i] = filter__passes_function(
			view->filter, profile,
			profile__function(profile, profile__site(profile, i)->function));
	for (uint32_t i = 0; i < profile->stacks.items.len; i++) {
		struct frame_sites leaf =
			naming->frames.items[profile__stack_at(profile, i).frames[0]];

		stacks[i] = sites[leaf.sites[leaf.self]];
	}
	return stacks;
}

/* Shares a slice among the columns that it overlaps, or steady work would show a ripple. */
static void spread(struct browser *browser, struct time_extent extent, uint64_t value)
{
	const struct profile *profile = browser->profile;
	uint64_t start = extent.start, end = extent.end;
	int last = column_of(profile, end - 1);

	for (int column = column_of(profile, start); value && column <= last; column++) {
		uint64_t edge = column == last ? end : time_of(profile, column + 1);
		uint64_t part = (__uint128_t)value * (edge - start) / (end - start);

		browser->timeline.items[column] += part;
		value -= part;
		start = edge;
	}
}

/* The self time of what is zoomed, at all times. */
static void sum_columns(struct browser *browser)
{
	struct profile *profile = browser->profile;
	const struct view *view = &browser->table->view;
	AUTO_FREE bool *passes = passing_stacks(browser);
	struct filter filter = *view->filter;
	struct time_extent summed = { 0 };
	uint64_t sum = 0;

	filter.start_time = filter.end_time = 0;
	browser->timeline.len = 0;
	vec__extend(&browser->timeline, column_count());
	vec__for_each(tally, &profile->tallies) {
		if (tally->key.event != view->event || !passes[tally->key.stack] ||
		    !filter__passes_tally(&filter, profile, tally))
			continue;

		struct time_extent extent = profile__extent(profile, tally);

		if (extent.start != summed.start || extent.end != summed.end) {
			spread(browser, summed, sum);
			summed = extent;
			sum = 0;
		}
		sum += table__value(browser->table, &tally->weight);
	}
	spread(browser, summed, sum);
}

static void range_of(const struct timeline_screen *timeline, int *first, int *last)
{
	int anchor = timeline->anchored ? timeline->anchor : timeline->cursor;

	*first = MIN(MIN(anchor, timeline->cursor), column_count() - 1);
	*last = MIN(MAX(anchor, timeline->cursor), column_count() - 1);
}

void browser__draw_timeline(struct browser *browser, struct area area)
{
	const struct zoom *zoom = zooms__find(&browser->zooms, ZOOM_TIME);
	const struct screen *top = *vec__last(&browser->screens);
	struct pen pen = pen__on_row(area, 0, false);
	int first = 0, last = column_count();
	uint64_t highest = 1;

	if (browser->timeline.len != (size_t)column_count())
		sum_columns(browser);
	vec__for_each(value, &browser->timeline)
		highest = MAX(highest, *value);
	if (top->type == &type) {
		range_of((const struct timeline_screen *)top, &first, &last);
	} else if (zoom) {
		first = column_of(browser->profile, zoom->start_time);
		last = column_of(browser->profile, zoom->end_time - 1);
	}
	pen.x++;
	for (int column = 0; column < column_count(); column++) {
		uint64_t value = browser->timeline.items[column];
		int level =
			value ? 1 + (int)((double)value / (double)highest * (LEVELS - 2) + 0.5) : 0;
		enum style style = top->type == &type ? STYLE_SELECTED : STYLE_SOURCE;

		pen__write(&pen, column >= first && column <= last ? style : STYLE_FAINT,
			   glyphs->levels[level]);
	}
}

static struct zoom zoom_of(const struct timeline_screen *timeline)
{
	const struct profile *profile = timeline->screen.browser->profile;
	struct zoom zoom = { .kind = ZOOM_TIME };
	int first, last;

	range_of(timeline, &first, &last);
	zoom.start_time = time_of(profile, first);
	zoom.end_time = time_of(profile, last + 1);
	zoom.label = mem__printf("time %.3f-%.3f s",
				 (double)(zoom.start_time - profile->first_time) / NSEC_PER_SEC,
				 (double)(zoom.end_time - profile->first_time) / NSEC_PER_SEC);
	return zoom;
}

/* Under the strip, so that the range can be seen without colour too. */
static void draw(struct screen *screen, struct area area)
{
	struct pen pen = pen__on_row(area, 0, false);
	int first, last;

	range_of((struct timeline_screen *)screen, &first, &last);
	pen__repeat(&pen, STYLE_PLAIN, " ", first + 1);
	pen__repeat(&pen, STYLE_KEY, "^", last - first + 1);
	pen__repeat(&pen, STYLE_PLAIN, " ", pen__room(&pen));
}

static void draw_status(struct screen *screen, struct pen *pen)
{
	const struct timeline_screen *timeline = (struct timeline_screen *)screen;
	AUTO_FREE char *label = zoom_of(timeline).label;

	pen__write(pen, STYLE_STRONG, label);
	pen__write(pen, STYLE_FAINT,
		   timeline->anchored ? "  Move to the other end, then press Enter." :
					"  Move to one end of the range, then press Space.");
}

static void move(struct screen *screen, int columns)
{
	struct timeline_screen *timeline = (struct timeline_screen *)screen;

	timeline->cursor = MAX(MIN(timeline->cursor + columns, column_count() - 1), 0);
}

static void step_back(struct screen *screen)
{
	move(screen, -1);
}

static void step_on(struct screen *screen)
{
	move(screen, 1);
}

static void leap_back(struct screen *screen)
{
	move(screen, -LEAP);
}

static void leap_on(struct screen *screen)
{
	move(screen, LEAP);
}

static void to_start(struct screen *screen)
{
	move(screen, -INT16_MAX);
}

static void to_end(struct screen *screen)
{
	move(screen, INT16_MAX);
}

static void anchor(struct screen *screen)
{
	struct timeline_screen *timeline = (struct timeline_screen *)screen;

	timeline->anchor = timeline->cursor;
	timeline->anchored = true;
}

static void apply(struct screen *screen)
{
	zooms__push(&screen->browser->zooms, zoom_of((struct timeline_screen *)screen));
	browser__invalidate(screen->browser);
	screen__close(screen);
}

static void clear(struct screen *screen)
{
	zooms__remove(&screen->browser->zooms, ZOOM_TIME);
	browser__invalidate(screen->browser);
	screen__close(screen);
}

static const struct key_binding bindings[] = {
	{ { ' ' }, "mark one end", "start the range here", anchor, NULL },
	{ { KEY_ENTER }, "zoom", "narrow everything to the range", apply, NULL },
	{ { KEY_ESCAPE, 'q', 'T' }, "cancel", "leave the timeline", screen__close, NULL },
	{ { KEY_LEFT }, "earlier", "move one column earlier", step_back, NULL },
	{ { KEY_RIGHT }, "later", "move one column later", step_on, NULL },
	{ { KEY_PAGE_UP, KEY_UP }, NULL, "move ten columns earlier", leap_back, NULL },
	{ { KEY_PAGE_DOWN, KEY_DOWN }, NULL, "move ten columns later", leap_on, NULL },
	{ { KEY_HOME }, NULL, "go to the start", to_start, NULL },
	{ { KEY_END }, NULL, "go to the end", to_end, NULL },
	{ { KEY_BACKSPACE }, "all times", "undo the zoom in time", clear, NULL },
	{ { '?', 'h', KEY_F1 }, NULL, "show this help", help__open, NULL },
	{ .run = NULL },
};

static const struct screen_type type = {
	.bindings = bindings,
	.modal = true,
	.overlay = true,
	.draw = draw,
	.draw_status = draw_status,
};

void timeline__open(struct browser *browser)
{
	const struct zoom *zoom = zooms__find(&browser->zooms, ZOOM_TIME);

	OPEN_SCREEN(browser, &type, struct timeline_screen)->cursor =
		zoom ? column_of(browser->profile, zoom->start_time) : 0;
}
