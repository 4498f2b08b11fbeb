/*
 * The ways into an allocator that go around its malloc and free: the operators new and delete that
 * jemalloc and tcmalloc bring, and their own interfaces. The standard libraries' operators call
 * malloc, and need nothing from us.
 *
 * We export none of these names. That would put us before a plugin's own operators, and would make
 * a program that tests for mallocx believe in a jemalloc that is not there. Instead, whoever would
 * reach the allocator's function is redirected to one here, which calls it.
 *
 * All arguments are integers or pointers, and there are at most four, so they are passed on as
 * words, whatever their number.
 */
#include "util/heap/agent/agent.h"

/* Each operator is for one object, or for an array. In these names, m is size_t and Pv void *. */
#define NEW(rest) ALLOCATES(_Znwm##rest, a) ALLOCATES(_Znam##rest, a)
#define DELETE(rest) FREES(_ZdlPv##rest) FREES(_ZdaPv##rest)
#define TC_NEW(rest) ALLOCATES(tc_new##rest, a) ALLOCATES(tc_newarray##rest, a)
#define TC_DELETE(rest) FREES(tc_delete##rest) FREES(tc_deletearray##rest)

/* An allocation's size is given in terms of its arguments, which are a and b. */
#define BYPASSES                                 \
	NEW()                                    \
	NEW(RKSt9nothrow_t)                      \
	NEW(St11align_val_t)                     \
	NEW(St11align_val_tRKSt9nothrow_t)       \
	DELETE()                                 \
	DELETE(m)                                \
	DELETE(RKSt9nothrow_t)                   \
	DELETE(St11align_val_t)                  \
	DELETE(mSt11align_val_t)                 \
	DELETE(St11align_val_tRKSt9nothrow_t)    \
	ALLOCATES(mallocx, a)                    \
	RESIZES(rallocx)                         \
	RESIZES_IN_PLACE(xallocx)                \
	FREES(dallocx)                           \
	FREES(sdallocx)                          \
	ALLOCATES(tc_malloc, a)                  \
	ALLOCATES(tc_malloc_skip_new_handler, a) \
	ALLOCATES(tc_calloc, (a * b))            \
	ALLOCATES(tc_memalign, b)                \
	ALLOCATES(tc_valloc, a)                  \
	ALLOCATES(tc_pvalloc, a)                 \
	ALLOCATES_INTO(tc_posix_memalign)        \
	RESIZES(tc_realloc)                      \
	FREES(tc_free)                           \
	FREES(tc_cfree)                          \
	FREES(tc_free_sized)                     \
	TC_NEW()                                 \
	TC_NEW(_nothrow)                         \
	TC_NEW(_aligned)                         \
	TC_NEW(_aligned_nothrow)                 \
	TC_DELETE()                              \
	TC_DELETE(_sized)                        \
	TC_DELETE(_nothrow)                      \
	TC_DELETE(_aligned)                      \
	TC_DELETE(_sized_aligned)                \
	TC_DELETE(_aligned_nothrow)

/* Some versions of these functions do call malloc, which has then counted the block already. */
static inline void *count(void *block, size_t size, uint64_t progress_before)
{
	if (sampler__progress() != progress_before || sampler__skips(size) || !sampler__picks(size))
		return block;
	return sampler__allocated(block, size);
}

static inline void forget(const void *block)
{
	if (unlikely(blocks__may_hold(block)))
		sampler__forget(block);
}

#define STAND_IN(name, result, parameters)          \
	static result(*original_##name) parameters; \
	static result stand_in_##name parameters

#define ALLOCATES(name, bytes)                                           \
	STAND_IN(name, void *, (size_t a, size_t b, size_t c))           \
	{                                                                \
		uint64_t progress = sampler__progress();                 \
                                                                         \
		return count(original_##name(a, b, c), bytes, progress); \
	}

#define ALLOCATES_INTO(name)                                               \
	STAND_IN(name, int, (void **block, size_t alignment, size_t size)) \
	{                                                                  \
		uint64_t progress = sampler__progress();                   \
		int code = original_##name(block, alignment, size);        \
                                                                           \
		if (!code)                                                 \
			count(*block, size, progress);                     \
		return code;                                               \
	}

#define RESIZES(name)                                                                      \
	STAND_IN(name, void *, (void *old, size_t size, int flags))                        \
	{                                                                                  \
		uint64_t progress = sampler__progress();                                   \
		void *block = old && blocks__may_hold(old) ?                               \
				      sampler__resize(original_##name, old, size, flags) : \
				      original_##name(old, size, flags);                   \
                                                                                           \
		return count(block, size, progress);                                       \
	}

/* It returns the size that the block then has. */
#define RESIZES_IN_PLACE(name)                                                      \
	STAND_IN(name, size_t, (void *block, size_t size, size_t extra, int flags)) \
	{                                                                           \
		size_t usable = original_##name(block, size, extra, flags);         \
                                                                                    \
		if (usable >= size) {                                               \
			forget(block);                                              \
			count(block, size, sampler__progress());                    \
		}                                                                   \
		return usable;                                                      \
	}

#define FREES(name)                                             \
	STAND_IN(name, void, (void *block, size_t b, size_t c)) \
	{                                                       \
		forget(block);                                  \
		original_##name(block, b, c);                   \
	}

BYPASSES

#undef ALLOCATES
#undef ALLOCATES_INTO
#undef RESIZES
#undef RESIZES_IN_PLACE
#undef FREES
#define ROW(name) { #name, (void *)stand_in_##name, (void **)&original_##name },
#define ALLOCATES(name, bytes) ROW(name)
#define ALLOCATES_INTO ROW
#define RESIZES ROW
#define RESIZES_IN_PLACE ROW
#define FREES ROW

bool bypasses__redirect(void)
{
	static const struct redirection rows[] = { BYPASSES };

	return redirect(next.malloc, rows, ARRAY_SIZE(rows));
}
