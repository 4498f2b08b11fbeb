/*
 * Threads that stay, for a caller that has jobs many times a second. Unlike workers__for_each(), it
 * never waits for a thread that has yet to get a CPU, as on a machine where all are busy.
 */
#pragma once

#include <stddef.h>

struct pool;

/* It has no thread until one is wanted. */
struct pool *pool__new(void);
void pool__free(struct pool *pool);

/*
 * Calls @job once for each index below @count, on as many @threads, of which the caller is one.
 * Returns when all are done.
 */
void pool__run(struct pool *pool, size_t threads, size_t count,
	       void (*job)(void *context, size_t index), void *context);
