/* What all screens show: the profile, the choices that the user has made, and their table. */
#pragma once

#include "ui/tui/options.h"
#include "ui/tui/paint.h"
#include "ui/tui/search.h"
#include "ui/tui/zoom.h"

/* A key of the key bar, as it was last drawn. */
struct key_button {
	int key, x, end;
};

struct browser {
	struct profile *profile;
	const struct browser_options *options;
	struct view view;
	struct report_style style;
	struct zooms zooms;
	struct name_search search;
	bool shows_start_up;

	/* The profile's tallies within the range of time that was last zoomed. */
	struct tallies range_tallies;
	struct time_extent summed_range;

	struct table *table; /* NULL from a change until the next drawing */
	/* Kept while only the zooms change, so that Esc is quick; or NULL. */
	struct table *unzoomed;
	uint64_t generation;
	struct weight matched; /* by the search, in the table */

	struct {
		struct u64_vec columns; /* the view's weight in each */
		struct u64_vec unzoomed; /* those that go with that table */
		struct area area; /* where it was last drawn */
		bool is_dragged;
		int from, to; /* the columns of the drag */
	} strip;
	VEC(struct key_button) buttons;

	const struct key_binding *common_bindings; /* of every screen that is not modal */
	VEC(struct screen *) screens; /* the last is on top */
	struct strbuf message;
	size_t warnings_shown;
	uint32_t first_event; /* the one that it opened on */
	double share_read; /* while the profile is partial; negative if unknown */
	bool is_partial, wants_no_more;
	bool paused, ended, wants_reset, needs_drawing;
};

/* Shows a line until the next key. */
void browser__say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);

/* Call after changing the view. */
void browser__invalidate(struct browser *browser);

bool browser__has_stacks(const struct browser *browser);
enum call_order browser__call_order(const struct browser *browser);

/* A table of @view, with its start-up frames marked unless the user wants them. */
struct table *browser__new_table(const struct browser *browser, const struct view *view);

/* Makes @browser->table, unless it is up to date. */
void browser__build_table(struct browser *browser);

/* It does when there is nothing else for it to undo. */
static inline bool browser__escape_stops_reading(const struct browser *browser)
{
	return browser->is_partial && browser->screens.len == 1 && !browser->zooms.stack.len &&
	       !browser->search.text;
}

bool browser__has_timeline(const struct browser *browser);

/* Whether Tab stops at @event. One that repeats another is never the first, unless it was named. */
bool browser__offers_event(const struct browser *browser, uint32_t event);

/* Takes @zoom's strings. */
void browser__zoom_in(struct browser *browser, struct zoom zoom);

/* Returns false if there was no zoom of @kind. */
bool browser__zoom_out(struct browser *browser, enum zoom_kind kind);

/* Looks for @text, and if @narrows, zooms into its matches. A blank one ends the search. */
void browser__search(struct browser *browser, const char *text, bool narrows);

static inline bool browser__matches(const struct browser *browser, uint32_t function)
{
	return function_set__has(&browser->search.found, function);
}
