/* One function's callers and callees, side by side. */
#pragma once

#include "ui/tui/screen.h"

void neighbours__open(struct browser *browser, uint32_t function);
