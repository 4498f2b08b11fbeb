#include "ui/tui/state.h"

#include "ui/tui/activity.h"
#include "util/base/text.h"
#include "util/profile/start-up.h"
#include "util/profile/time-zoom.h"

/* A table of fewer tallies is built before a word about it could be read. */
enum { MANY_TALLIES = 100000 };

void browser__say(struct browser *browser, const char *format, ...)
{
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);

	strbuf__clear(&browser->message);
	text__escape(&browser->message, message);
	browser->needs_drawing = true;
}

static void forget_table(struct browser *browser)
{
	table__free(TAKE(browser->table));
	browser->needs_drawing = true;
}

/* The strip shows all times, and no stacks, so only some zooms change it. */
static void follow_zoom(struct browser *browser, enum zoom_kind kind)
{
	struct u64_vec *columns = &browser->strip.columns;

	forget_table(browser);
	if (kind != ZOOM_DSO && kind != ZOOM_THREAD && kind != ZOOM_NAME)
		return;
	columns->len = 0;
	if (!browser->zooms.stack.len)
		vec__append(columns, browser->strip.unzoomed.items, browser->strip.unzoomed.len);
}

void browser__invalidate(struct browser *browser)
{
	forget_table(browser);
	table__free(TAKE(browser->unzoomed));
	vec__free(&browser->strip.columns);
	vec__free(&browser->strip.unzoomed);
}

bool browser__has_stacks(const struct browser *browser)
{
	const struct profile *profile = browser->profile;

	return browser->view.event < profile->events.len &&
	       profile->events.items[browser->view.event].has_stacks;
}

enum call_order browser__call_order(const struct browser *browser)
{
	if (browser->style.graph.order_chosen)
		return browser->style.graph.order;
	return browser->view.children && !browser->style.hierarchy ? ORDER_CALLER : ORDER_CALLEE;
}

/* NULL unless a range of time is zoomed. */
static const struct tallies *zoomed_tallies(struct browser *browser)
{
	const struct zoom *zoom = zooms__find(&browser->zooms, ZOOM_TIME);
	struct time_extent *range = &browser->summed_range;

	if (!zoom)
		return NULL;
	if (range->start != zoom->start_time || range->end != zoom->end_time) {
		*range = (struct time_extent){ zoom->start_time, zoom->end_time };
		vec__free(&browser->range_tallies);
		browser->range_tallies = profile__tallies_within(browser->profile, *range);
	}
	return &browser->range_tallies;
}

struct table *browser__new_table(const struct browser *browser, const struct view *view)
{
	struct view marked = *view;

	marked.with_call_trees = !browser->shows_start_up &&
				 !zooms__find(&browser->zooms, ZOOM_FOCUS);

	struct table *table = table__new(browser->profile, &marked);

	if (marked.with_call_trees)
		table__mark_start_up(table);
	return table;
}

void browser__build_table(struct browser *browser)
{
	if (browser->table)
		return;

	struct view view = view__of_event(browser->view, browser->profile, browser->view.event);

	if (browser->profile->tallies.len > MANY_TALLIES && !browser->options->live &&
	    !browser->is_partial)
		activity__announce("Adding up");
	zooms__apply(&browser->zooms, &view);
	name_search__update(&browser->search, browser->profile, &view);
	view.tallies = zoomed_tallies(browser);
	view.children &= !browser->style.hierarchy;
	browser->table = browser->zooms.stack.len ? NULL : TAKE(browser->unzoomed);
	browser->table = browser->table ?: browser__new_table(browser, &view);
	browser->matched = name_search__weigh(&browser->search, browser->table);
	browser->generation++;
}

bool browser__has_timeline(const struct browser *browser)
{
	const struct profile *profile = browser->profile;

	return profile->detail & PROFILE_TIMES && profile->last_time > profile->first_time;
}

bool browser__offers_event(const struct browser *browser, uint32_t event)
{
	return !browser->profile->events.items[event].metric->on_request ||
	       (event && event == browser->options->view.event);
}

void browser__zoom_in(struct browser *browser, struct zoom zoom)
{
	if (!browser->zooms.stack.len && browser->table) {
		browser->unzoomed = TAKE(browser->table);
		browser->strip.unzoomed.len = 0;
		vec__append(&browser->strip.unzoomed, browser->strip.columns.items,
			    browser->strip.columns.len);
	}
	zooms__push(&browser->zooms, zoom);
	follow_zoom(browser, zoom.kind);
}

bool browser__zoom_out(struct browser *browser, enum zoom_kind kind)
{
	if (!zooms__remove(&browser->zooms, kind))
		return false;
	if (kind == ZOOM_NAME)
		name_search__deinit(&browser->search);
	follow_zoom(browser, kind);
	return true;
}

void browser__search(struct browser *browser, const char *text, bool narrows)
{
	struct name_search *search = &browser->search;

	browser__zoom_out(browser, ZOOM_NAME);
	name_search__set(search, text);
	if (search->text)
		activity__announce("Searching");
	if (search->text && narrows) {
		browser__zoom_in(browser, (struct zoom){ ZOOM_NAME, mem__printf("name *%s*", text),
							 .functions = &search->found });
	} else if (browser->table) {
		name_search__update(search, browser->profile, &browser->table->view);
		browser->matched = name_search__weigh(search, browser->table);
	}
}
