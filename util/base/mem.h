/*
 * Allocation that never returns NULL. Sizes that come from a file are checked against a stated
 * limit before they get here, so failure means that the machine is out of memory.
 */
#pragma once

#include <stdarg.h>

#include "util/base/cleanup.h"

/* @handler must not return. Without one, exhaustion aborts. */
void mem__on_exhaustion(void (*handler)(void));

/* Passes on the result of a library's allocator, treating NULL as exhaustion. */
void *mem__check(void *pointer) __attribute__((returns_nonnull));

void *mem__zalloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, for a table whose slots are read before they are written. */
void *mem__zalloc_table(size_t count, size_t size) __attribute__((returns_nonnull));
void *mem__resize(void *pointer, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem__dup(const void *bytes, size_t size);
char *mem__strdup(const char *text);
char *mem__strndup(const char *text, size_t length);
char *mem__printf(const char *format, ...) PRINTF_LIKE(1, 2);
char *mem__vprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* For long runs: gives the system back the pages that have been freed, now and from now on. */
void mem__trim(void);

/* Zeroed objects. */
#define NEW(type) ((type *)mem__zalloc(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem__zalloc(count, sizeof(type)))

/* In a function like printf(): its @format and arguments as text, for the caller to free. */
#define FORMAT_ARGUMENTS(format)                           \
	({                                                 \
		va_list args_;                             \
		va_start(args_, format);                   \
		char *text_ = mem__vprintf(format, args_); \
		va_end(args_);                             \
		text_;                                     \
	})
