/* The line under the title that shows when the view's samples fell. A drag zooms into a range. */
#pragma once

#include "ui/tui/state.h"

void browser__draw_strip(struct browser *browser, struct area area);

enum strip_answer { STRIP_UNTOUCHED, STRIP_DRAGGED, STRIP_CLICKED };

/* Answers a key of the mouse, if it is for the strip. A click is left to the caller. */
enum strip_answer browser__point_at_strip(struct browser *browser, int key, struct position spot);
