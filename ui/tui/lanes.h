/* The lines of the timeline's screen: what they hold, and how each is drawn. */
#pragma once

#include "ui/tui/axis.h"
#include "ui/tui/paint.h"
#include "util/profile/activity.h"

enum track_kind { TRACK_LANE, TRACK_SPANS, TRACK_HEAP };

/* One line. */
struct track {
	enum track_kind kind;
	uint32_t lane; /* NO_HANDLE for the heap */
	struct timeline_spans spans; /* of one event, longest first */
	const char *name;
};

struct lanes {
	struct tables tables;
	const struct table *subject; /* of the event that is shown */
	struct timeline timeline;
	struct activity activity;
	struct u64_vec heap;
	VEC(struct track) tracks;
};

/* Has all that the filter of @view passes. */
void lanes__init(struct lanes *lanes, struct profile *profile, struct view view);
void lanes__deinit(struct lanes *lanes);

/* Appends what stands at the start of @track's line. */
void lanes__label(const struct lanes *lanes, const struct track *track, struct strbuf *out);

struct track_cell {
	const char *glyph;
	enum style style;
};

/* Fills in a cell for each column of @axis. */
void lanes__render(const struct lanes *lanes, const struct track *track,
		   const struct time_axis *axis, struct track_cell *cells);

/* Appends what @track adds up to in @range. */
void lanes__describe(const struct lanes *lanes, const struct track *track, struct time_extent range,
		     struct strbuf *out);

/* When the longest span that touches @range ran. False if there is none. */
bool lanes__find_span(const struct lanes *lanes, const struct track *track,
		      struct time_extent *range);

void pen__legend(struct pen *pen, const struct lanes *lanes);
