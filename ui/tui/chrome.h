/* What surrounds every screen: the title, the status line and the key bar. */
#pragma once

#include "ui/tui/screen.h"

/* Returns the area that is left for a screen. */
struct area browser__draw_top(struct browser *browser);
void browser__draw_bottom(struct browser *browser, struct screen *screen);

/* The key of the key bar that is at @spot, or KEY_NONE. */
int browser__button_at(const struct browser *browser, struct position spot);

void pen__describe_function(struct pen *pen, const struct browser *browser, uint32_t handle);
void paint__notice(struct area area, const char *text);
void paint__no_samples(const struct browser *browser, struct area area);
