/* Moving through a list. */
#pragma once

#include "ui/tui/paint.h"

/* The selected line of a list, and the first that is in sight. */
struct scroll {
	size_t count, selected, top;
	int page; /* how many lines were last in sight */
};

/* Keeps the selection within the list and within @height lines. */
void scroll__settle(struct scroll *scroll, int height);

/* Selects @line, and brings it to the middle if it is out of sight. */
void scroll__jump(struct scroll *scroll, size_t line);
