/* The strip that shows when the samples fell, and the choosing of a range on it. */
#pragma once

#include "ui/tui/screen.h"

void timeline__open(struct browser *browser);
void browser__draw_timeline(struct browser *browser, struct area area);
