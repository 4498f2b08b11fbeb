/* A lane for each process and thread, on which the user chooses a lane and a range of time. */
#pragma once

#include "ui/tui/screen.h"

void timeline__open(struct browser *browser);
