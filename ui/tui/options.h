/* What a command tells the browser. */
#pragma once

#include "ui/stdio/report.h"
#include "util/annotate/config.h"
#include "util/profile/diff.h"

struct reader;

struct browser_options {
	struct view view; /* to start with */
	struct report_style style;
	struct annotate_config annotate;
	const struct reader *const *readers; /* for their headers */
	size_t reader_count;
	/* Opens on a comparison, whose first run after is the profile; or NULL. */
	const struct compared_runs *compared;
	bool live; /* the profile will be replaced as time goes by */
	bool opens_early; /* it shows a part of the samples while the rest are being read */
	bool no_rows; /* leaving the screen of browser__start_with() quits */
	bool no_source, source_first; /* how annotations start */
};
