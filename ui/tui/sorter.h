/* The choice of sort keys. */
#pragma once

#include "ui/tui/screen.h"

void sorter__open(struct screen *below);
