/* The first screen: the report's rows, each of which unfolds into its call tree. */
#pragma once

#include "ui/tui/screen.h"

void rows__open(struct browser *browser);
