/* Growable arrays of any type. A zeroed one is empty; growing moves the items. */
#pragma once

#include <string.h>

#include "util/base/mem.h"

#define VEC_MEMBERS(type)    \
	{                    \
		type *items; \
		size_t len;  \
		size_t cap;  \
	}

/* As a member or a local: `VEC(int) pids;`. With a name: `struct pids VEC_MEMBERS(int);`. */
#define VEC(type) struct VEC_MEMBERS(type)

/* Frees a vector's storage at the end of its scope; `items` is the first member. */
#define AUTO_VEC AUTO_FREE

struct u32_vec VEC_MEMBERS(uint32_t);
struct u64_vec VEC_MEMBERS(uint64_t);
struct string_vec VEC_MEMBERS(const char *);

void *vec__grow(void *items, size_t *cap, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));

/* Makes room for @wanted items in all. */
#define vec__reserve(vec, wanted)                                            \
	((void)(unlikely(!(vec)->items || (vec)->cap < (wanted)) &&          \
		((vec)->items = vec__grow((vec)->items, &(vec)->cap, wanted, \
					  sizeof(*(vec)->items)))))

/* Appends @count zeroed items and returns the first. */
#define vec__extend(vec, count)                                              \
	({                                                                   \
		size_t added_ = (count);                                     \
		vec__reserve(vec, (vec)->len + added_);                      \
		__typeof__((vec)->items) first_ = (vec)->items + (vec)->len; \
		memset(first_, 0, added_ * sizeof(*first_));                 \
		(vec)->len += added_;                                        \
		first_;                                                      \
	})

/* Appends one item, for the caller to fill in. */
#define vec__add(vec)                                                                           \
	({                                                                                      \
		if (unlikely((vec)->len >= (vec)->cap))                                         \
			(vec)->items = vec__grow((vec)->items, &(vec)->cap, (vec)->len + 1,     \
						 sizeof(*(vec)->items));                        \
		if (!(vec)->items) /* for the analyzer, which cannot know that cap is 0 then */ \
			__builtin_unreachable();                                                \
		&(vec)->items[(vec)->len++];                                                    \
	})

#define vec__push(vec, ...)                                        \
	({                                                         \
		__typeof__(*(vec)->items) pushed_ = (__VA_ARGS__); \
		*vec__add(vec) = pushed_;                          \
		(void)0;                                           \
	})

#define vec__append(vec, source, count)                           \
	({                                                        \
		size_t copied_ = (count);                         \
		vec__reserve(vec, (vec)->len + copied_);          \
		if (copied_)                                      \
			memcpy((vec)->items + (vec)->len, source, \
			       copied_ * sizeof(*(vec)->items));  \
		(vec)->len += copied_;                            \
		(void)0;                                          \
	})

#define vec__last(vec) (&(vec)->items[(vec)->len - 1])

/* @item is a pointer to each item in turn. */
#define vec__for_each(item, vec)                             \
	for (__typeof__(&*(vec)->items) item = (vec)->items; \
	     item && item < (vec)->items + (vec)->len; item++)

#define vec__sort(vec, compare) \
	((vec)->len > 1 ? qsort((vec)->items, (vec)->len, sizeof(*(vec)->items), compare) : (void)0)

/* The same, with @context as @compare's third argument. */
#define vec__sort_with(vec, compare, context)                                                 \
	((vec)->len > 1 ?                                                                     \
		 qsort_r((vec)->items, (vec)->len, sizeof(*(vec)->items), compare, context) : \
		 (void)0)

#define vec__free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof(*(vec))))

/* In a vector sorted by @member: how many items have @member <= @key. */
#define vec__upper_bound(vec, member, key)                         \
	({                                                         \
		size_t low_ = 0, high_ = (vec)->len;               \
		while (low_ < high_) {                             \
			size_t middle_ = (low_ + high_) / 2;       \
			if ((vec)->items[middle_].member <= (key)) \
				low_ = middle_ + 1;                \
			else                                       \
				high_ = middle_;                   \
		}                                                  \
		low_;                                              \
	})
