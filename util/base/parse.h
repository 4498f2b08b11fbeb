/* Values as users type them. Errors quote the text and say what was expected. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

/* Decimal, or hexadecimal after 0x; at most @max. */
struct error *parse__number(const char *text, uint64_t max, uint64_t *number);

/* A finite number that is not negative. */
struct error *parse__decimal(const char *text, double *number);

/* Bytes, with an optional suffix B, K, M or G. */
struct error *parse__size(const char *text, uint64_t *bytes);

/* A number with one of the units ns, us, ms, s, m, h and d. */
struct error *parse__duration(const char *text, uint64_t *nanoseconds);

/* Appends the members of a list such as "0-3,8", each at most @max. */
struct error *parse__ranges(const char *text, uint32_t max, struct u32_vec *numbers);

/* Strings that the list owns. */
struct words VEC_MEMBERS(char *);

/* Appends the pieces of @text between @separators, without blanks around them or empty ones. */
void words__split(struct words *words, const char *text, const char *separators);

/* The same at commas, except within the brackets of a name such as "map<int, long>::at". */
void words__split_list(struct words *words, const char *text);

/* The same, but as in perf an item "file://PATH" stands for the lines of that file. */
struct error *words__read_list(struct words *words, const char *text);
bool words__contain(const struct words *words, const char *word);
void words__deinit(struct words *words);

/* Finds the known name closest to a mistyped one. Start with `{ .typed = ... }`. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

void suggestion__consider(struct suggestion *suggestion, const char *known);

/* "unknown WHAT 'typed'; did you mean 'best'?", or with @otherwise as the advice. */
struct error *suggestion__error(const struct suggestion *suggestion, const char *what,
				const char *otherwise);

/* Finds @text among @names. Failing that, suggests one or lists them; @what says what they are. */
struct error *parse__choice(const char *text, const char *const *names, size_t count,
			    const char *what, size_t *found);
