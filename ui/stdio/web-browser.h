#pragma once

#include "util/base/error.h"

/* Shows a file with $BROWSER or xdg-open, and waits for it, as it may use the terminal. */
struct error *web_browser__open(const char *path);
