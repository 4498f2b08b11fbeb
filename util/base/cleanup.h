/*
 * Resources that are released when their variable leaves scope:
 *
 *	AUTO_FREE char *path = mem__printf("%s/maps", dir);
 *	AUTO(reader) struct reader *reader = NULL;
 *	SCOPED(strbuf) struct strbuf line = { 0 };
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/compiler.h"

/* For a pointer from TYPE__new(), given a TYPE__free() that accepts NULL. */
#define AUTO(type) __attribute__((cleanup(type##__cleanup)))
#define DEFINE_AUTO(type)                                         \
	static inline void type##__cleanup(struct type **pointer) \
	{                                                         \
		type##__free(*pointer);                           \
	}                                                         \
	struct type

/* For a struct held by value, given a TYPE__deinit() that accepts a zeroed one. */
#define SCOPED(type) __attribute__((cleanup(type##__deinit)))

#define AUTO_FREE __attribute__((cleanup(cleanup__free)))
#define AUTO_CLOSE __attribute__((cleanup(cleanup__close)))
#define AUTO_FCLOSE __attribute__((cleanup(cleanup__fclose)))

/* Moves a pointer out of its variable, so that the variable's cleanup leaves it alone. */
#define TAKE(variable)                                  \
	({                                              \
		__typeof__(variable) taken_ = variable; \
		(variable) = NULL;                      \
		taken_;                                 \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void cleanup__free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup__close(int *fd)
{
	if (*fd >= 0)
		close(take_fd(fd));
}

static inline void cleanup__fclose(FILE **file)
{
	if (*file)
		fclose(*file);
}
