/* Files from the servers in $DEBUGINFOD_URLS. Without that variable, nothing here does anything. */
#pragma once

#include "util/base/feedback.h"

enum debuginfod_want { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

bool debuginfod__is_enabled(void);

/* Sets @path, for the caller to free, to the local copy. Shows the progress of a download. */
struct error *debuginfod__fetch(enum debuginfod_want want, const char *hex_id,
				struct feedback *feedback, char **path);
