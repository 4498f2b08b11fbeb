#include "util/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>

#include "util/base/file.h"
#include "util/base/text.h"

#include "util/base/text.h"

#include "util/base/strbuf.h"

enum {
	LONGEST_RANGE = 1 << 16,
	LONGEST_SUGGESTION = 64,
};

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

struct error *parse__duration(const char *text, uint64_t *nanoseconds)
{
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

/* Adds what lies before @end, without blanks around it. Returns where the next word starts. */
static const char *add_word(struct words *words, const char *text, const char *end)
{
	const char *next = *end ? end + 1 : end;

	while (text < end && isspace((unsigned char)*text))
		text++;
	while (text < end && isspace((unsigned char)end[-1]))
		end--;
	if (text < end)
		vec__push(words, mem__strndup(text, end - text));
	return next;
}

void words__split(struct words *words, const char *text, const char *separators)
{
	while (*text)
		text = add_word(words, text, text + strcspn(text, separators));
}

/* Where a bracket is never closed, as in "operator<", the first comma ends the item after all. */
static const char *end_of_item(const char *text)
{
	const char *at = text;
	size_t depth = 0;

	for (; *at && (depth || *at != ','); at++)
		if (strchr("<(", *at))
			depth++;
		else if (strchr(">)", *at) && depth)
			depth--;
	return depth ? strchrnul(text, ',') : at;
}

void words__split_list(struct words *words, const char *text)
{
	while (*text)
		text = add_word(words, text, end_of_item(text));
}

static struct error *add_lines(struct words *words, const char *path)
{
	enum { LARGEST_LIST = 16 << 20 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC); /* perhaps a shell's pipe */
	SCOPED(strbuf) struct strbuf text = { 0 };
	size_t before = words->len;

	if (fd < 0)
		return error__system(errno, "%s", path);
	TRY(file__read_fd(fd, path, LARGEST_LIST, &text));
	if (strlen(strbuf__text(&text)) != text.len)
		return error__new("%s is not plain text; save it as UTF-8", path);
	words__split(words, text__after_bom(text.items), "\r\n");
	return words->len > before ? NULL : error__new("%s lists nothing", path);
}

struct error *words__read_list(struct words *words, const char *text)
{
	SCOPED(words) struct words items = { 0 };

	words__split_list(&items, text);
	vec__for_each(item, &items) {
		if (text__starts_with(*item, "file://"))
			TRY(add_lines(words, *item + strlen("file://")));
		else
			vec__push(words, TAKE(*item));
	}
	return NULL;
}

bool words__contain(const struct words *words, const char *word)
{
	vec__for_each(each, words)
		if (!strcmp(*each, word))
			return true;
	return false;
}

void words__deinit(struct words *words)
{
	vec__for_each(word, words)
		free(*word);
	vec__free(words);
}

/* Insertions, deletions, substitutions and swaps of neighbours cost one each. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best,
				   cost[i - 1][j - 1] + !!strncasecmp(a + i - 1, b + j - 1, 1));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion__consider(struct suggestion *suggestion, const char *known)
{
	size_t typed_length = strlen(suggestion->typed), known_length = strlen(known);

	if (MAX(typed_length, known_length) > LONGEST_SUGGESTION)
		return;

	size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
	bool close = distance <= MAX(typed_length / 3, 1) ||
		     (typed_length > 2 && text__starts_with(known, suggestion->typed));

	if (close && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = known;
		suggestion->distance = distance;
	}
}

struct error *suggestion__error(const struct suggestion *suggestion, const char *what,
				const char *otherwise)
{
	struct error *error = error__new("unknown %s '%s'", what, suggestion->typed);

	if (suggestion->best)
		return error__advise(error, "did you mean '%s'?", suggestion->best);
	return error__advise(error, "%s", otherwise);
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
