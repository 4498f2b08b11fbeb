/* Putting text on the screen. All text is printable, and is cut at the edge of its area. */
#pragma once

#include "ui/tui/keys.h"

struct area {
	int x, y, width, height;
};

static inline bool area__holds(struct area area, struct position spot)
{
	return spot.x >= area.x && spot.x < area.x + area.width && spot.y >= area.y &&
	       spot.y < area.y + area.height;
}

/* What is left of @area under its first @rows. */
static inline struct area area__below(struct area area, int rows)
{
	return (struct area){ area.x, area.y + rows, area.width, area.height - rows };
}

/* Text keeps the terminal's own background, so light and dark ones both work. */
enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_SELECTED,
	STYLE_BAR,
	STYLE_KEY,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_ADDRESS,
	STYLE_WARNING,
	STYLE_MATCH,
	STYLE_RUNNING,
	STYLE_RUNNABLE,
	STYLE_BLOCKED,
	STYLE_SPAN,
	STYLE_FLAME_KERNEL,
	STYLE_FLAME_INLINED,
	STYLE_FLAME_UNKNOWN,
	STYLE_FLAME_MATCH,
	STYLE_FLAME, /* the first of FLAME_SHADES */
};

enum { FLAME_SHADES = 4, LEVELS = 8, PERCENT_WIDTH = 8 };

/* Line drawing and marks: Unicode in a UTF-8 locale, and ASCII in any other. */
struct glyphs {
	const char *ellipsis, *separator, *edge;
	const char *horizontal, *vertical, *top_left, *top_right, *bottom_left, *bottom_right;
	const char *up, *down, *out, *pointer;
	const char *levels[LEVELS + 1]; /* from blank to full */
	const char *runnable, *blocked, *tick, *span_start, *span_end;
};

extern const struct glyphs *glyphs;

void paint__init(void);

/* Between these two, what is written goes to @lines, and not to the screen. */
void paint__start_capture(void);
void paint__end_capture(struct strbuf *lines);

void paint__fill(struct area area, enum style style);

/* Draws a box with @title around @area's edge, and returns what is inside, blanked. */
struct area paint__box(struct area area, const char *title);

/* The same in the middle of @area, with room inside for @width columns and @rows if they fit. */
struct area paint__centred_box(struct area area, int width, size_t rows, const char *title);

/* A bar for a part from 0 to 1. Only 0 is blank, and a full one leaves a gap above it. */
const char *glyph_of_level(double part);

/* perf's colours for a share. */
enum style style_of_share(double percent);

/* Writes one line from left to right. */
struct pen {
	int x, y, end;
	bool selected; /* everything is in STYLE_SELECTED */
};

struct pen pen__on_row(struct area area, int row, bool selected);

static inline int pen__room(const struct pen *pen)
{
	return MAX(pen->end - pen->x, 0);
}

void pen__write(struct pen *pen, enum style style, const char *text);
void pen__printf(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void pen__repeat(struct pen *pen, enum style style, const char *glyph, int count);

/* Writes @name in at most @columns, shortened if need be. */
void pen__name(struct pen *pen, enum style style, const char *name, int columns);

/* Writes as much of @text as fits, ending at a space if one is near. Returns the rest. */
const char *pen__wrap(struct pen *pen, enum style style, const char *text, int columns);

/* Writes @text at the right edge if it fits, and moves the edge to its left. */
void pen__write_right(struct pen *pen, enum style style, const char *text);

/* Writes a share in PERCENT_WIDTH columns, coloured by its size. */
void pen__percent(struct pen *pen, double percent);
