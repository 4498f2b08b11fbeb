/* The annotation screen: moving about in one function's instructions or source. */
#pragma once

#include "ui/tui/screen.h"

struct error *code__open(struct browser *browser, uint32_t function);
