/* What all screens show: the profile, the choices that the user has made, and their table. */
#pragma once

#include "ui/tui/options.h"
#include "ui/tui/zoom.h"

struct browser {
	struct profile *profile;
	const struct browser_options *options;
	struct view view;
	struct report_style style;
	struct zooms zooms;

	/* The profile's tallies, summed over the range of time that was last shown. */
	struct tallies timeless;
	uint64_t timeless_start, timeless_end;

	struct table *table; /* NULL from a change until the next drawing */
	uint64_t generation;
	struct u64_vec timeline; /* the view's weight in each column of the strip */

	const struct key_binding *common_bindings; /* of every screen that is not modal */
	VEC(struct screen *) screens; /* the last is on top */
	struct strbuf message;
	size_t warnings_shown;
	bool paused, ended, wants_reset, needs_drawing;
};

/* Shows a line until the next key. */
void browser__say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);

/* Call after changing the view or the zooms. */
void browser__invalidate(struct browser *browser);

bool browser__has_stacks(const struct browser *browser);
enum call_order browser__call_order(const struct browser *browser);

/* Makes @browser->table, unless it is up to date. */
void browser__build_table(struct browser *browser);

bool browser__has_timeline(const struct browser *browser);
