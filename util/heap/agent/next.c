#include <dlfcn.h>
#include <sys/auxv.h>

#include "util/heap/agent/agent.h"

/* Before glibc 2.34, dlsym() allocates. That little is served from here, and never reused. */
static _Alignas(max_align_t) char early[4096];
static size_t early_used;

static void *early_malloc(size_t size)
{
	char *block = early + early_used;

	if (size > sizeof(early) - early_used)
		return NULL;
	early_used += roundup(size, sizeof(max_align_t));
	return block;
}

static void *early_calloc(size_t count, size_t size)
{
	return __builtin_mul_overflow(count, size, &size) ? NULL : early_malloc(size);
}

/* Nothing has come from the real allocator yet. */
static void early_free(UNUSED void *block)
{
}

static void (*real_free)(void *block);

static void free_unless_early(void *block)
{
	if ((uintptr_t)block - (uintptr_t)early >= sizeof(early))
		real_free(block);
}

bool next_is_bypassed;
struct allocator next = { .malloc = early_malloc, .free = early_free, .calloc = early_calloc };

/* The first call comes before there is a second thread, as starting one allocates. */
void next__find(void)
{
	static bool sought;

	if (likely(sought))
		return;
	sought = true;

#define FIND(name) .name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name)
	struct allocator found = {
		FIND(malloc),	      FIND(free),     FIND(calloc),
		FIND(realloc),	      FIND(memalign), FIND(aligned_alloc),
		FIND(posix_memalign), FIND(valloc),   FIND(pvalloc),
	};

	real_free = found.free;
	if (early_used)
		found.free = free_unless_early;
	next = found;
	next_is_bypassed = !same_binary(next.malloc, getauxval) && !bypasses__redirect();
}

bool same_binary(const void *first, const void *second)
{
	Dl_info a, b;

	return dladdr(first, &a) && dladdr(second, &b) && a.dli_fbase == b.dli_fbase;
}
