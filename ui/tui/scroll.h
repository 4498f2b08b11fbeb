/* Moving through a list. */
#pragma once

#include "ui/tui/paint.h"

/* The selected line of a list, and the first that is in sight. */
struct scroll {
	size_t count, selected, top;
	int page; /* how many lines were last in sight */
	struct area area; /* and where */
};

/* Keeps the selection within the list and within the lines that fit in @area. */
void scroll__fit(struct scroll *scroll, struct area area);

/* Selects @line, and brings it to the middle if it is out of sight. */
void scroll__jump(struct scroll *scroll, size_t line);

/* Moves the list and the selection together, by @lines down. */
void scroll__roll(struct scroll *scroll, int lines);

/* The line that is shown at @spot; SIZE_MAX if none is. */
size_t scroll__line_at(const struct scroll *scroll, struct position spot);
