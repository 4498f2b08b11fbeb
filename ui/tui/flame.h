/* A flame graph that hangs from the top: each frame is as wide as its share of the samples. */
#pragma once

#include "ui/tui/screen.h"

void flame__open(struct browser *browser);
