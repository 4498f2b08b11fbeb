/* Where a function begins and ends in its source, for showing it and nothing else. */
#pragma once

#include "util/annotate/source-files.h"

struct line_range {
	uint32_t first, last;
};

/*
 * The definition of @function that holds @line. It is found by its name and its indentation, which
 * serves any language. Where that fails, as for a lambda or a macro, the range is @line alone.
 */
struct line_range source_file__extent(const struct source_file *file, uint32_t line,
				      const char *function);
