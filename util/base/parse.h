/* Values as users type them. Errors quote the text and say what was expected. */
#pragma once

#include "util/base/suggestion.h"
#include "util/base/words.h"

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

/* Finds @text among @names. Failing that, suggests one or lists them; @what says what they are. */
struct error *parse__choice(const char *text, const char *const *names, size_t count,
			    const char *what, size_t *found);
