#include "util/base/mem.h"

#include <malloc.h>
#include <string.h>

static void (*exhausted)(void);

void mem__on_exhaustion(void (*handler)(void))
{
	exhausted = handler;
}

void *mem__check(void *pointer)
{
	if (pointer)
		return pointer;
	if (exhausted)
		exhausted();
	abort();
}

void *mem__zalloc(size_t count, size_t size)
{
	return mem__check(calloc(MAX(count, 1), MAX(size, 1)));
}

/* A fresh page from calloc() would fault twice: when it is read, and when it is written. */
void *mem__zalloc_table(size_t count, size_t size)
{
	void *table = mem__resize(NULL, count, size);

	explicit_bzero(table, count * size); /* compilers would make calloc() of a memset() */
	return table;
}

void *mem__resize(void *pointer, size_t count, size_t size)
{
	return mem__check(reallocarray(pointer, MAX(count, 1), MAX(size, 1)));
}

void *mem__dup(const void *bytes, size_t size)
{
	void *copy = mem__resize(NULL, size, 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *mem__strdup(const char *text)
{
	return mem__check(strdup(text));
}

char *mem__strndup(const char *text, size_t length)
{
	return mem__check(strndup(text, length));
}

char *mem__vprintf(const char *format, va_list args)
{
	char *text;

	return mem__check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *mem__printf(const char *format, ...)
{
	return FORMAT_ARGUMENTS(format);
}

void mem__trim(void)
{
#ifdef __GLIBC__
	enum { USUAL_THRESHOLD = 128 << 10 };

	/* Left alone, they rise with the largest block ever freed, and other threads' heaps with
	 * them. */
	mallopt(M_TRIM_THRESHOLD, USUAL_THRESHOLD);
	mallopt(M_MMAP_THRESHOLD, USUAL_THRESHOLD);
	malloc_trim(0);
#endif
}
