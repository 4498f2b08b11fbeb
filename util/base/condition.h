/* Condition variables whose deadlines are on clock__now(). */
#pragma once

#include <pthread.h>

#include "util/base/clock.h"

static inline void condition__init(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

/* Returns false at @deadline, which may be NEVER. */
static inline bool condition__wait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				   uint64_t deadline)
{
	struct timespec until = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };

	return !pthread_cond_timedwait(condition, mutex, &until);
}
