/* Spreads jobs over threads. Jobs start in order, so put the longest first. */
#pragma once

#include <stddef.h>

/* Calls @job once for each index below @count, on the CPUs that we may use, until all are done. */
void pool__for_each(size_t count, void (*job)(void *context, size_t index), void *context);

/*
 * Threads that stay, for a caller that has jobs many times a second. It then never waits for a
 * thread that has yet to get a CPU, as on a machine where all are busy.
 */
struct pool;

/* It has no thread until one is wanted. */
struct pool *pool__new(void);
void pool__free(struct pool *pool);

/* As pool__for_each(), on as many @threads, of which the caller is one and takes job 0. */
void pool__run(struct pool *pool, size_t threads, size_t count,
	       void (*job)(void *context, size_t index), void *context);
