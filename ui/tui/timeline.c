#include "ui/tui/timeline.h"

#include "ui/tui/activity.h"
#include "ui/tui/chrome.h"
#include "ui/tui/lanes.h"
#include "ui/tui/pages.h"
#include "util/base/text.h"

enum { LEAP = 10, AXIS_ROWS = 2, LEAST_TICK_GAP = 10, GAP = 2 };

struct timeline_screen {
	struct screen screen;
	struct lanes lanes;
	struct scroll scroll;
	int widest_label;
	struct time_axis axis; /* as it was last drawn */
	uint64_t cursor, anchor; /* times; if @anchored, the range lies between them */
	bool anchored, is_dragged;
};

/* The lanes ignore the zooms, so that whatever is zoomed, any other can be chosen. */
static void make_lanes(struct timeline_screen *timeline)
{
	struct browser *browser = timeline->screen.browser;
	SCOPED(strbuf) struct strbuf label = { 0 };

	activity__announce("Adding up");
	lanes__init(&timeline->lanes, browser->profile, browser->view);
	timeline->scroll.count = timeline->lanes.tracks.len;
	vec__for_each(track, &timeline->lanes.tracks) {
		strbuf__clear(&label);
		lanes__label(&timeline->lanes, track, &label);
		timeline->widest_label = MAX(timeline->widest_label,
					     (int)text__width(strbuf__text(&label)));
	}
}

static int cursor_column(const struct timeline_screen *timeline)
{
	return time_axis__column(&timeline->axis, timeline->cursor);
}

static struct time_extent chosen_range(const struct timeline_screen *timeline)
{
	uint64_t anchor = timeline->anchored ? timeline->anchor : timeline->cursor;

	return time_axis__range(&timeline->axis, time_axis__column(&timeline->axis, anchor),
				cursor_column(timeline));
}

static const struct track *selected_track(const struct timeline_screen *timeline)
{
	return timeline->scroll.count ? &timeline->lanes.tracks.items[timeline->scroll.selected] :
					NULL;
}

/* One, two or five times a power of ten. */
static uint64_t tick_length(const struct time_axis *axis)
{
	uint64_t least = time_axis__time(axis, LEAST_TICK_GAP) - time_axis__time(axis, 0),
		 power = 1;

	while (power < least / 5 + 1)
		power *= 10;
	return power >= least ? power : 2 * power >= least ? 2 * power : 5 * power;
}

static void draw_axis(const struct time_axis *axis, struct area area)
{
	const struct profile *profile = axis->profile;
	uint64_t step = tick_length(axis);
	bool in_seconds = step >= NSEC_PER_SEC / 10;
	struct pen labels = pen__on_row(area, 0, false), rule = pen__on_row(area, 1, false);

	rule.x = axis->x;
	for (uint64_t tick = 0; tick <= (profile->last_time - profile->first_time) / step; tick++) {
		AUTO_FREE char *label = mem__printf(
			in_seconds ? "%g s" : "%g ms",
			(double)(tick * step) / (in_seconds ? NSEC_PER_SEC : NSEC_PER_MSEC));

		labels.x = axis->x + time_axis__column(axis, profile->first_time + tick * step);
		pen__repeat(&rule, STYLE_FAINT, glyphs->horizontal, labels.x - rule.x);
		pen__write(&rule, STYLE_FAINT, glyphs->tick);
		if ((int)strlen(label) <= pen__room(&labels))
			pen__write(&labels, STYLE_PLAIN, label);
	}
	pen__repeat(&rule, STYLE_FAINT, glyphs->horizontal, axis->x + axis->columns - rule.x);
}

/* Whether the zooms leave the lane, or a part of it. */
static bool is_in_zoom(const struct timeline_screen *timeline, const struct track *track)
{
	const struct zoom *zoom = zooms__find(&timeline->screen.browser->zooms, ZOOM_THREAD);
	const struct lane *lanes = timeline->lanes.timeline.lanes.items;

	if (!zoom || track->kind == TRACK_HEAP)
		return true;
	for (uint32_t at = track->lane; at != NO_HANDLE; at = lanes[at].parent)
		if (zoom->text ? !strcmp(zoom->text, lanes[at].name) :
				 lanes[at].kind != LANE_ALL &&
					 lanes[at].number == (zoom->pid ?: zoom->tid))
			return true;
	return false;
}

static void draw_track(const struct timeline_screen *timeline, const struct track *track,
		       struct pen *pen)
{
	const struct zoom *zoom = zooms__find(&timeline->screen.browser->zooms, ZOOM_TIME);
	const struct time_axis *axis = &timeline->axis;
	AUTO_FREE struct track_cell *cells = NEW_ARRAY(struct track_cell, axis->columns);
	SCOPED(strbuf) struct strbuf label = { 0 };
	bool is_selected = track == selected_track(timeline), in_zoom = is_in_zoom(timeline, track);
	struct time_extent chosen = chosen_range(timeline);

	lanes__label(&timeline->lanes, track, &label);
	pen__write(pen, STYLE_KEY, is_selected ? glyphs->pointer : " ");
	pen__name(pen,
		  is_selected		     ? STYLE_SELECTED :
		  track->kind == TRACK_SPANS ? STYLE_SPAN :
					       STYLE_PLAIN,
		  strbuf__text(&label), axis->x - GAP);
	lanes__render(&timeline->lanes, track, axis, cells);
	pen->x = axis->x;
	for (int column = 0; column < axis->columns; column++) {
		struct time_extent range = time_axis__range(axis, column, column);
		enum style style = cells[column].style;

		if (!in_zoom ||
		    (zoom && (range.end <= zoom->start_time || range.start >= zoom->end_time)))
			style = STYLE_FAINT;
		if (is_selected && range.start >= chosen.start && range.start < chosen.end)
			style = STYLE_SELECTED;
		pen__write(pen, style, cells[column].glyph);
	}
}

/* Under the lanes, so that the range can be seen without colour too. */
static void draw_range(const struct timeline_screen *timeline, struct pen pen)
{
	struct time_extent range = chosen_range(timeline);
	int first = time_axis__column(&timeline->axis, range.start);

	pen.x = timeline->axis.x + first;
	pen__repeat(&pen, STYLE_KEY, "^",
		    time_axis__column(&timeline->axis, range.end - 1) - first + 1);
}

static void draw(struct screen *screen, struct area area)
{
	struct timeline_screen *timeline = (struct timeline_screen *)screen;
	struct scroll *scroll = &timeline->scroll;
	int x = MIN(timeline->widest_label + GAP, area.width / 4);
	struct area list = area__below(area, AXIS_ROWS);

	timeline->axis = (struct time_axis){ screen->browser->profile, x,
					     MAX(area.width - x - 1, 1) };
	if (!scroll->count) {
		paint__no_samples(screen->browser, area);
		return;
	}
	list.height = MIN(list.height - 2, (int)scroll->count);
	scroll__fit(scroll, list);
	draw_axis(&timeline->axis, area);
	for (int row = 0; row < list.height; row++) {
		struct pen pen = pen__on_row(list, row, false);

		draw_track(timeline, &timeline->lanes.tracks.items[scroll->top + row], &pen);
	}
	draw_range(timeline, pen__on_row(area, AXIS_ROWS + list.height, false));

	struct pen legend = pen__on_row(area, AXIS_ROWS + list.height + 1, false);

	legend.x = x;
	pen__legend(&legend, &timeline->lanes);
	if (scroll->top + scroll->page < scroll->count)
		pen__printf(&legend, STYLE_FAINT, "%s %zu more", glyphs->down,
			    scroll->count - scroll->top - scroll->page);
}

static void draw_status(struct screen *screen, struct pen *pen)
{
	const struct timeline_screen *timeline = (struct timeline_screen *)screen;
	struct time_extent range = chosen_range(timeline);
	SCOPED(zoom) struct zoom zoom = zoom_of_time(screen->browser->profile, range);
	SCOPED(strbuf) struct strbuf text = { 0 };

	if (!selected_track(timeline))
		return;
	lanes__describe(&timeline->lanes, selected_track(timeline), range, &text);
	pen__write(pen, STYLE_STRONG, zoom.label);
	pen__printf(pen, STYLE_PLAIN, "  %s", strbuf__text(&text));
}

static void move(struct screen *screen, int columns)
{
	struct timeline_screen *timeline = (struct timeline_screen *)screen;
	const struct time_axis *axis = &timeline->axis;

	timeline->cursor = time_axis__time(
		axis, time_axis__column_at(axis, axis->x + cursor_column(timeline) + columns));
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

static void zoom_to_lane(struct timeline_screen *timeline)
{
	struct browser *browser = timeline->screen.browser;
	const struct track *track = selected_track(timeline);

	if (!track || track->kind == TRACK_HEAP)
		return;

	const struct lane *lane = &timeline->lanes.timeline.lanes.items[track->lane];
	struct zoom zoom = { .kind = ZOOM_THREAD };

	if (lane->parent == NO_HANDLE) {
		browser__zoom_out(browser, ZOOM_THREAD);
		return;
	}
	*(lane->kind == LANE_THREAD ? &zoom.tid : &zoom.pid) = lane->number;
	zoom.label = mem__printf("%s %s (%u)", lane->kind == LANE_THREAD ? "thread" : "process",
				 lane->name, lane->number);
	browser__zoom_in(browser, zoom);
}

/* With no range marked, it takes the span at the cursor, or else a lane, or else one column. */
static void apply(struct screen *screen)
{
	struct timeline_screen *timeline = (struct timeline_screen *)screen;
	const struct track *track = selected_track(timeline);
	struct time_extent range = chosen_range(timeline);

	if (track && (timeline->anchored || lanes__find_span(&timeline->lanes, track, &range) ||
		      track->kind == TRACK_HEAP ||
		      (timeline->lanes.timeline.lanes.items[track->lane].parent == NO_HANDLE &&
		       !zooms__find(&screen->browser->zooms, ZOOM_THREAD))))
		browser__zoom_in(screen->browser, zoom_of_time(screen->browser->profile, range));
	zoom_to_lane(timeline);
	screen__close(screen);
}

static void clear(struct screen *screen)
{
	browser__zoom_out(screen->browser, ZOOM_TIME);
	screen__close(screen);
}

/* A drag along a lane chooses that lane and range; along the axis, the lane that was selected. */
static bool point(struct screen *screen, int key, struct position spot)
{
	struct timeline_screen *timeline = (struct timeline_screen *)screen;
	size_t line = scroll__line_at(&timeline->scroll, spot);

	if (key == KEY_CLICK)
		timeline->is_dragged = spot.x >= timeline->axis.x;
	if (!timeline->is_dragged || key == KEY_WHEEL_UP || key == KEY_WHEEL_DOWN)
		return false;
	timeline->cursor = time_axis__time(&timeline->axis,
					   time_axis__column_at(&timeline->axis, spot.x));
	if (key == KEY_CLICK) {
		timeline->anchor = timeline->cursor;
		timeline->scroll.selected = line == SIZE_MAX ? timeline->scroll.selected : line;
	}
	timeline->anchored = timeline->anchor != timeline->cursor;
	timeline->is_dragged = key != KEY_RELEASE;
	if (key == KEY_RELEASE && timeline->anchored)
		apply(screen);
	return true;
}

static void deinit(struct screen *screen)
{
	lanes__deinit(&((struct timeline_screen *)screen)->lanes);
}

static const struct key_binding bindings[] = {
	{ { ' ' }, "mark one end", "start a range here", anchor, NULL },
	{ { KEY_ENTER },
	  "zoom",
	  "narrow everything to the lane, and to the range or span",
	  apply,
	  NULL },
	{ { KEY_ESCAPE, 'q', 'T' }, "cancel", "leave the timeline", screen__close, NULL },
	{ { KEY_LEFT }, "earlier", "move one column earlier", step_back, NULL },
	{ { KEY_RIGHT }, "later", "move one column later", step_on, NULL },
	{ { KEY_PAGE_UP }, NULL, "move ten columns earlier", leap_back, NULL },
	{ { KEY_PAGE_DOWN }, NULL, "move ten columns later", leap_on, NULL },
	{ { KEY_HOME }, NULL, "go to the start", to_start, NULL },
	{ { KEY_END }, NULL, "go to the end", to_end, NULL },
	{ { KEY_BACKSPACE }, "all times", "undo the zoom in time", clear, NULL },
	{ { '?', 'h', KEY_F1 }, NULL, "show this help", help__open, NULL },
	{ .run = NULL },
};

static const struct screen_type type = {
	.title = "Timeline",
	.bindings = bindings,
	.modal = true,
	.without_strip = true,
	.click_key = KEY_ENTER,
	.draw = draw,
	.draw_status = draw_status,
	.point = point,
	.deinit = deinit,
};

void timeline__open(struct browser *browser)
{
	const struct zoom *zoom = zooms__find(&browser->zooms, ZOOM_TIME);
	struct timeline_screen *timeline = OPEN_SCREEN(browser, &type, struct timeline_screen);

	timeline->screen.scroll = &timeline->scroll;
	timeline->cursor = zoom ? zoom->start_time : browser->profile->first_time;
	make_lanes(timeline);
	if (!zooms__find(&browser->zooms, ZOOM_THREAD))
		return;
	for (size_t i = timeline->scroll.count; i--;)
		if (timeline->lanes.tracks.items[i].kind == TRACK_LANE &&
		    is_in_zoom(timeline, &timeline->lanes.tracks.items[i]))
			timeline->scroll.selected = i;
}
