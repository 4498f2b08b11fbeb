/* "Did you mean ...?" */
#pragma once

#include <stddef.h>

#include "util/base/error.h"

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
