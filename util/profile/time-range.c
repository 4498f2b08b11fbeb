#include "util/profile/time-range.h"

#include <math.h>

#include "util/base/parse.h"
#include "util/profile/metric.h"
#include "util/profile/watched.h"

/* An empty @text leaves @time alone. A long double keeps nanoseconds exact for centuries. */
static bool parse_seconds(const char *text, uint64_t *time)
{
	char *end;
	long double nanoseconds = strtold(text, &end) * NSEC_PER_SEC;

	if (*end || !(nanoseconds >= 0 && nanoseconds < 0x1p63L))
		return false;
	if (*text)
		*time = llroundl(nanoseconds);
	return true;
}

static bool parse_absolute(char *text, struct time_range *range)
{
	char *comma = strchr(text, ',');

	*range = (struct time_range){ 0, UINT64_MAX };
	if (comma)
		*comma = '\0';
	return parse_seconds(text, &range->start) &&
	       (!comma || parse_seconds(comma + 1, &range->end));
}

/* What 100% is. perf goes by the samples' times, but a duration began before its sample. */
static struct time_range whole_of(const struct header *header)
{
	vec__for_each(event, &header->events)
		if (metric__of_periods(&event->attr, event->name)->is_duration)
			return header__watched_range(header);
	return (struct time_range){ header->first_sample_time, header->last_sample_time };
}

static bool parse_relative(const char *text, struct time_range whole, struct time_range *range)
{
	char *end;
	double from = 0, to = strtod(text, &end);

	if (!strncmp(end, "%-", 2)) {
		from = to;
		to = strtod(end + 2, &end);
		if (strcmp(end, "%"))
			return false;
	} else if (!strncmp(end, "%/", 2)) {
		double width = to;

		to = width * (double)strtoul(end + 2, &end, 10);
		from = to - width;
		if (*end)
			return false;
	} else if (strcmp(end, "%")) {
		return false;
	}
	if (!(from >= 0 && from < to && to <= 100))
		return false;

	uint64_t length = whole.end - whole.start;

	/* Neighbouring shares must not both hold the instant where they meet. */
	range->start = whole.start + (uint64_t)(length * (long double)from / 100);
	range->end = whole.start + (uint64_t)(length * (long double)to / 100);
	range->start += from > 0 && range->start < range->end;
	return true;
}

struct error *time_ranges__parse(struct time_ranges *ranges, const char *text,
				 const struct header *header)
{
	SCOPED(words) struct words parts = { 0 };
	bool relative = strchr(text, '%');

	if (relative && !header->last_sample_time)
		return error__new("the recording does not say when its samples end; give seconds, "
				  "as 'profiler script' shows them, and not percentages");
	words__split(&parts, text, relative ? ", " : " ");
	vec__for_each(part, &parts) {
		struct time_range *range = vec__extend(ranges, 1);
		bool valid = relative ? parse_relative(*part, whole_of(header), range) :
					parse_absolute(*part, range);

		if (!valid || range->start > range->end)
			return error__new(
				"'%s' is not a range such as 12.5,14 or 10%%-20%% or 25%%/2", text);
	}
	return NULL;
}

bool time_ranges__clip(const struct time_ranges *ranges, uint64_t *start, uint64_t *end)
{
	uint64_t from = ranges->len ? *end : *start, to = *end;

	vec__for_each(range, ranges) {
		if (range->end >= *start && MAX(range->start, *start) < from) {
			from = MAX(range->start, *start);
			to = range->end < *end ? range->end + 1 : *end;
		}
	}
	*start = from;
	*end = to;
	return from < to;
}
