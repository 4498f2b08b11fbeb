#include "util/data/coverage.h"

#include <inttypes.h>

#include "util/base/mem.h"

#define NOTABLE_SHARE 0.1
#define NOTABLE_TIME (50 * NSEC_PER_MSEC)

void paused_time__add(struct paused_time *sum, const struct paused_time *later)
{
	if (later->total)
		*sum = (struct paused_time){ sum->total ? sum->start : later->start, later->end,
					     sum->total + later->total };
}

uint64_t paused_time__within(const struct paused_time *paused, uint64_t start, uint64_t end)
{
	start = MAX(start, paused->start);
	end = MIN(end, paused->end);
	if (start >= end)
		return 0;

	double share = (double)paused->total / (double)(paused->end - paused->start);

	return share < 1 ? (uint64_t)((double)(end - start) * share) : end - start;
}

char *coverage__explain_unsampled(const struct coverage *coverage)
{
	double unsampled = (double)coverage->unsampled_time, all = (double)coverage->cpu_time;

	if (unsampled < NOTABLE_TIME || unsampled < NOTABLE_SHARE * all || unsampled > all)
		return NULL;
	return mem__printf("%.2f s of the %.2f s of CPU time (%.0f%%) has no samples, as %" PRIu64
			   " threads ended before their next was due; record with a higher -F",
			   unsampled / NSEC_PER_SEC, all / NSEC_PER_SEC, 100 * unsampled / all,
			   coverage->exited_threads);
}
