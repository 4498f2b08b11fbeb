/* An annotation as text, in the columns of `perf annotate --stdio`. */
#pragma once

#include "util/annotate/annotation.h"

struct annotation_style {
	bool source_first; /* the source with a share for each line, and no instructions */
	bool no_source;
	bool show_samples, show_period; /* in place of percentages */
	bool print_lines; /* FILE:LINE after each hot instruction */
	bool full_paths;
};

void annotation__print(const struct annotation *annotation, const char *event,
		       const struct annotation_style *style);
