#include "util/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "util/base/strbuf.h"

enum { LONGEST_RANGE = 1 << 16 };

struct scaled_suffix {
	const char *suffix;
	uint64_t scale;
};

static const struct scaled_suffix size_units[] = {
	{ "", 1 },	    { "B", 1 },		{ "K", 1 << 10 },   { "KB", 1 << 10 },
	{ "M", 1 << 20 },   { "MB", 1 << 20 },	{ "G", 1 << 30 },   { "GB", 1 << 30 },
	{ "KiB", 1 << 10 }, { "MiB", 1 << 20 }, { "GiB", 1 << 30 }, { 0 },
};

static const struct scaled_suffix time_units[] = {
	{ "ns", 1 },
	{ "us", NSEC_PER_USEC },
	{ "ms", NSEC_PER_MSEC },
	{ "s", NSEC_PER_SEC },
	{ "m", 60 * NSEC_PER_SEC },
	{ "h", 3600 * NSEC_PER_SEC },
	{ "d", 86400 * NSEC_PER_SEC },
	{ 0 },
};

struct error *parse__number(const char *text, uint64_t max, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end)
		return error__new("'%s' is not a whole number", text);
	if (errno || *number > max)
		return error__new("'%s' is too large; the limit is %" PRIu64, text, max);
	return NULL;
}

struct error *parse__decimal(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	if (end == text || *end || !isfinite(*number) || *number < 0)
		return error__new("'%s' is not a number such as 2 or 0.5", text);
	return NULL;
}

static bool parse_with_unit(const char *text, const struct scaled_suffix *units, uint64_t *value)
{
	char *end;
	double number = strtod(text, &end);
	const char *suffix = end + strspn(end, " ");
	size_t length = strcspn(suffix, " ");

	if (end == text || suffix[length + strspn(suffix + length, " ")])
		return false;
	for (const struct scaled_suffix *unit = units; unit->suffix; unit++) {
		double scaled = round(number * (double)unit->scale);

		if (strlen(unit->suffix) == length && !strncasecmp(suffix, unit->suffix, length) &&
		    scaled >= 0 && scaled < 0x1p63) {
			*value = (uint64_t)scaled;
			return true;
		}
	}
	return false;
}

struct error *parse__size(const char *text, uint64_t *bytes)
{
	if (!parse_with_unit(text, size_units, bytes))
		return error__new("'%s' is not a size such as 4096, 64K or 2G", text);
	return NULL;
}

/* Units are read in either case, but whoever writes "6M" may mean months, and not minutes. */
struct error *parse__duration(const char *text, uint64_t *nanoseconds)
{
	const char *capital = strchr(text, 'M');

	if (capital && !isalpha((unsigned char)capital[1]))
		return error__new("'%s' is not a duration; write m for minutes, or d for days",
				  text);
	if (!parse_with_unit(text, time_units, nanoseconds))
		return error__new("'%s' is not a duration such as 10us, 250ms, 30s or 2h", text);
	return NULL;
}

struct error *parse__ranges(const char *text, uint32_t max, struct u32_vec *numbers)
{
	SCOPED(words) struct words ranges = { 0 };

	words__split(&ranges, text, ", \t\n");
	if (!ranges.len)
		return error__new("'%s' is not a list such as 0-3,8", text);
	vec__for_each(range, &ranges) {
		char *dash = strchr(*range + 1, '-');
		uint64_t first, last;

		if (dash)
			*dash = '\0';
		TRY(parse__number(*range, max, &first));
		TRY(parse__number(dash ? dash + 1 : *range, max, &last));
		if (last < first || last - first >= LONGEST_RANGE)
			return error__new("the range %" PRIu64 "-%" PRIu64 " is %s", first, last,
					  last < first ? "backwards" : "too long");
		while (first <= last)
			vec__push(numbers, first++);
	}
	return NULL;
}

struct error *parse__choice(const char *text, const char *const *names, size_t count,
			    const char *what, size_t *found)
{
	SCOPED(strbuf) struct strbuf choices = { 0 };
	struct suggestion suggestion = { .typed = text };

	for (*found = 0; *found < count; ++*found) {
		if (!strcmp(names[*found], text))
			return NULL;
		suggestion__consider(&suggestion, names[*found]);
		strbuf__printf(&choices, "%s %s", *found ? "," : "choose from", names[*found]);
	}
	return suggestion__error(&suggestion, what, strbuf__text(&choices));
}
