/* perf's P: the whole of a screen, as text in a file. */
#pragma once

#include "ui/tui/screen.h"

/* Writes the first of perf.hist.0, perf.hist.1 and so on that does not exist yet. */
void screen__print(struct screen *screen);
