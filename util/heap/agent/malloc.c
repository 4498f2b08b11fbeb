/* The C library's allocation functions. A call that is skipped ends in a jump to the real one. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "util/heap/agent/agent.h"

/* The slow way is a function of its own, so that the quick one needs no frame. */
#define ALLOCATOR(name, parameters, arguments, bytes)                                       \
	static NOINLINE void *slow_##name parameters                                        \
	{                                                                                   \
		bool picked = sampler__picks(bytes);                                        \
		void *block = next.name arguments;                                          \
                                                                                            \
		return picked ? sampler__allocated(block, bytes) : block;                   \
	}                                                                                   \
	EXPORTED void *name parameters                                                      \
	{                                                                                   \
		return sampler__skips(bytes) ? next.name arguments : slow_##name arguments; \
	}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* If calloc's product overflows the call fails, and nothing is told. */
ALLOCATOR(malloc, (size_t size), (size), size)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(pvalloc, (size_t size), (size), size)

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	bool picked = !sampler__skips(size) && sampler__picks(size);
	int code = next.posix_memalign(block, alignment, size);

	if (picked && !code)
		sampler__allocated(*block, size);
	return code;
}

static void *next_realloc(void *block, size_t size, UNUSED int flags)
{
	return next.realloc(block, size);
}

/* It counts as freeing the old block and allocating the new, even where that stays in place. */
EXPORTED void *realloc(void *old, size_t size)
{
	bool picked = !sampler__skips(size) && sampler__picks(size);
	void *block = old && blocks__may_hold(old) ? sampler__resize(next_realloc, old, size, 0) :
						     next.realloc(old, size);

	return picked ? sampler__allocated(block, size) : block;
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
	if (!__builtin_mul_overflow(count, size, &size))
		return realloc(old, size);
	errno = ENOMEM;
	return NULL;
}

EXPORTED void free(void *block)
{
	if (unlikely(blocks__may_hold(block)))
		sampler__free(block);
	else
		next.free(block);
}

/* C23 has these two. */
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

EXPORTED void free_sized(void *block, UNUSED size_t size)
{
	free(block);
}

EXPORTED void free_aligned_sized(void *block, UNUSED size_t alignment, UNUSED size_t size)
{
	free(block);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
