/* The keys that work on every screen. Where perf has the action, it has perf's key. */
#pragma once

#include "ui/tui/screen.h"

extern const struct key_binding common_bindings[];

/* Opens a menu of those that apply to what is selected. */
void screen__offer_actions(struct screen *screen);

/* For the screens that rank rows. */
bool screen__can_have_children(const struct screen *screen);
void screen__toggle_children(struct screen *screen);
