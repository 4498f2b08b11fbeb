/* The own interfaces of jemalloc and tcmalloc. Exits with 7 if neither is there. */
#include <dlfcn.h>
#include <stdlib.h>

#define WEAK __attribute__((weak))
#define SITE static __attribute__((noinline)) void

WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);
WEAK void *tc_malloc(size_t size);
WEAK void *tc_calloc(size_t count, size_t size);
WEAK void *tc_realloc(void *block, size_t size);
WEAK int tc_posix_memalign(void **block, size_t alignment, size_t size);
WEAK void tc_free_sized(void *block, size_t size);

static void *volatile sink;

SITE leaks(void)
{
	void *block;

	if (mallocx) {
		sink = mallocx(1000, 0);
		sink = rallocx(mallocx(1, 0), 2000, 0);
		xallocx(sink = malloc(3999), 4000, 0, 0);
	} else {
		sink = tc_calloc(10, 100);
		sink = tc_realloc(tc_malloc(1), 2000);
		tc_free_sized(malloc(3999), 3999);
		tc_posix_memalign(&block, 64, 4000);
	}
	sink = NULL;
}

SITE pairs(void)
{
	void (*release)(void *, int) = dlsym(RTLD_DEFAULT, mallocx ? "dallocx" : "tc_free");

	release(malloc(100), 0);
	free(mallocx ? mallocx(100, 0) : tc_malloc(100));
	if (mallocx)
		sdallocx(malloc(100), 100, 0);
	else
		tc_free_sized(malloc(100), 100);
	sink = NULL;
}

int main(void)
{
	if (!mallocx && !tc_malloc)
		return 7;
	leaks();
	pairs();
	return 0;
}
