#include "ui/tui/strip.h"

#include "ui/tui/axis.h"

static struct time_axis axis_of(const struct browser *browser)
{
	return (struct time_axis){ browser->profile, 1, MAX(browser->strip.area.width - 2, 1) };
}

/* For each stack, whether the view's filter passes its innermost function. */
static bool *passing_stacks(const struct browser *browser)
{
	struct profile *profile = browser->profile;
	const struct view *view = &browser->table->view;
	const struct naming *naming = profile__naming(profile, view__naming_detail(view));
	AUTO_FREE bool *sites = NEW_ARRAY(bool, profile->names->sites.len);
	bool *stacks = NEW_ARRAY(bool, stack_table__count(&profile->stacks));

	for (uint32_t i = 0; i < profile->names->sites.len; i++)
		sites[i] = filter__passes_function(
			view->filter, profile,
			profile__function(profile, profile__site(profile, i)->function));
	for (uint32_t i = 0; i < stack_table__count(&profile->stacks); i++) {
		struct frame_sites leaf =
			naming->frames.items[stack__frame(profile__stack_at(profile, i), 0)];

		stacks[i] = sites[leaf.sites[leaf.self]];
	}
	return stacks;
}

/* Shares a slice among the columns that it overlaps, or steady work would show a ripple. */
static void spread(struct browser *browser, const struct moment *moment)
{
	uint64_t value = table__value(browser->table, &moment->weight);

	if (!value)
		return;

	struct time_extent extent = profile__extent(browser->profile, moment);
	struct time_axis axis = axis_of(browser);
	uint64_t start = extent.start, end = extent.end;
	int last = time_axis__column(&axis, end - 1);

	for (int column = time_axis__column(&axis, start); value && column <= last; column++) {
		uint64_t edge = column == last ? end : time_axis__time(&axis, column + 1);
		uint64_t part = (__uint128_t)value * (edge - start) / MAX(end - start, 1);

		browser->strip.columns.items[column] += part;
		value -= part;
		start = edge;
	}
}

/* The self time of what is zoomed, at all times. */
static void sum_columns(struct browser *browser)
{
	struct profile *profile = browser->profile;
	const struct view *view = &browser->table->view;
	AUTO_FREE bool *passes = filter__picks_functions(view->filter) ? passing_stacks(browser) :
									 NULL;
	SCOPED(tally_sieve) struct tally_sieve sieve = tally_sieve__of(view->filter, profile);
	AUTO_FREE bool *counts = NEW_ARRAY(bool, profile->tallies.len);
	struct moment sum = { 0 }; /* of neighbours that lie at one time */

	vec__for_each(tally, &profile->tallies)
		counts[tally - profile->tallies.items] = tally->key.event == view->event &&
							 (!passes || passes[tally->key.stack]) &&
							 tally_sieve__passes(&sieve, tally);
	browser->strip.columns.len = 0;
	vec__extend(&browser->strip.columns, axis_of(browser).columns);
	moments__for_each(moment, &profile->moments)
	{
		if (!counts[moment->tally])
			continue;
		if (moment->time == sum.time && moment->longest == sum.longest) {
			weight__add(&sum.weight, &moment->weight);
		} else {
			spread(browser, &sum);
			sum = *moment;
		}
	}
	spread(browser, &sum);
}

void browser__draw_strip(struct browser *browser, struct area area)
{
	browser->strip.area = area;

	const struct zoom *zoom = zooms__find(&browser->zooms, ZOOM_TIME);
	struct time_axis axis = axis_of(browser);
	struct pen pen = pen__on_row(area, 0, false);
	enum style style = browser->strip.is_dragged ? STYLE_SELECTED : STYLE_SOURCE;
	int first = 0, last = axis.columns;
	uint64_t highest = 1;

	if (browser->strip.columns.len != (size_t)axis.columns)
		sum_columns(browser);
	vec__for_each(value, &browser->strip.columns)
		highest = MAX(highest, *value);
	if (browser->strip.is_dragged) {
		first = MIN(browser->strip.from, browser->strip.to);
		last = MAX(browser->strip.from, browser->strip.to);
	} else if (zoom) {
		first = time_axis__column(&axis, zoom->start_time);
		last = time_axis__column(&axis, zoom->end_time - 1);
	}
	pen.x = axis.x;
	for (int column = 0; column < axis.columns; column++)
		pen__write(&pen, column >= first && column <= last ? style : STYLE_FAINT,
			   glyph_of_level((double)browser->strip.columns.items[column] /
					  (double)highest));
}

enum strip_answer browser__point_at_strip(struct browser *browser, int key, struct position spot)
{
	struct time_axis axis = axis_of(browser);
	int column = time_axis__column_at(&axis, spot.x);

	if (key == KEY_CLICK) {
		browser->strip.is_dragged = area__holds(browser->strip.area, spot);
		browser->strip.from = column;
	}
	if (!browser->strip.is_dragged)
		return STRIP_UNTOUCHED;
	browser->strip.to = column;
	if (key != KEY_RELEASE)
		return STRIP_DRAGGED;
	browser->strip.is_dragged = false;
	if (column == browser->strip.from)
		return STRIP_CLICKED;
	browser__zoom_in(browser,
			 zoom_of_time(browser->profile,
				      time_axis__range(&axis, browser->strip.from, column)));
	return STRIP_DRAGGED;
}
