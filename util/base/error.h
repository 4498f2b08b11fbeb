/*
 * The one error convention: a function that can fail returns NULL for success, or an error that
 * the caller owns. A message names the thing, the cause and, where there is one, the way out.
 */
#pragma once

#include "util/base/cleanup.h"

struct error;

struct error *error__new(const char *format, ...) PRINTF_LIKE(1, 2)
	__attribute__((returns_nonnull));

/* "FORMAT: No such file or directory", remembering @code, an errno value. */
struct error *error__system(int code, const char *format, ...) PRINTF_LIKE(2, 3)
	__attribute__((returns_nonnull));

/* Turns @error into "FORMAT: message". NULL stays NULL. */
struct error *error__wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Turns @error into "message; FORMAT". NULL stays NULL. */
struct error *error__advise(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Keeps the earlier of two outcomes that failed, and frees the other. */
struct error *error__first(struct error *earlier, struct error *later);

const char *error__message(const struct error *error);

/* The errno value behind @error, or 0. */
int error__code(const struct error *error);

void error__free(struct error *error);
DEFINE_AUTO(error);

/* For a failure that needs no explaining: frees @error and tells whether there was none. */
static inline bool succeeded(struct error *error)
{
	bool none = !error;

	error__free(error);
	return none;
}

/* Returns from the calling function if @call fails. */
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (unlikely(failure_))          \
			return failure_;         \
	} while (0)
