/* The first screen of `diff --tui`: diff's own rows and figures, under the browser's zooms. */
#pragma once

#include "ui/tui/screen.h"

void comparison__open(struct browser *browser);
