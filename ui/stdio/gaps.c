#include "ui/stdio/gaps.h"

#include "ui/stdio/console.h"
#include "util/profile/gaps.h"

enum { MOST_LINES = 6 };

void gaps__print_of(struct profile *profile, const struct u32_vec *events, int detail)
{
	uint32_t event = events && events->len == 1 ? events->items[0] : NO_HANDLE;
	SCOPED(gaps) struct gaps gaps = profile__event_gaps(profile, event, detail);
	size_t notable = 0;

	vec__for_each(gap, &gaps)
		if (gap->notable && notable++ < MOST_LINES)
			console__say("%s%s%.1f%% of samples %s", gap->event ?: "",
				     gap->event ? ": " : "", MAX(gap->percent, 0.1), gap->text);
	if (notable > MOST_LINES)
		console__say(
			"...and %zu smaller gaps; 'profiler buildid-list -v' explains each file",
			notable - MOST_LINES);
}
