/* An annotation as text, in the columns of `perf annotate --stdio`. */
#pragma once

#include "util/annotate/annotation.h"

struct annotation_style {
	bool source_first; /* the source with a share for each line, and no instructions */
	bool no_source;
	bool show_samples, show_period; /* in place of percentages */
	bool print_lines; /* FILE:LINE after each hot instruction */
	bool full_paths;
	bool global; /* percentages are of the event, and not of the function */
	bool by_hits; /* and of samples, not of their periods */
};

void annotation__print(const struct annotation *annotation, const struct profile_event *event,
		       const struct annotation_style *style);
