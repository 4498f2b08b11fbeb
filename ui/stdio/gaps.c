#include "ui/stdio/gaps.h"

#include "ui/stdio/console.h"
#include "util/profile/gaps.h"

enum { MOST_LINES = 6 };

void gaps__print(struct profile *profile, int detail)
{
	SCOPED(gaps) struct gaps gaps = profile__gaps(profile, detail);
	size_t notable = 0;

	vec__for_each(gap, &gaps)
		if (gap->notable && notable++ < MOST_LINES)
			console__say("%.1f%% of samples %s", MAX(gap->percent, 0.1), gap->text);
	if (notable > MOST_LINES)
		console__say(
			"...and %zu smaller gaps; 'profiler buildid-list -v' explains each file",
			notable - MOST_LINES);
}
