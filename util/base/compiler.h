/* Spellings of the compiler features that the whole tree uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX, roundup */

#include "util/base/musl.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define array__for_each(item, array) \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define UNUSED __attribute__((unused))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Three-way comparison of two numbers, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)
