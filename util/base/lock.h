/* A mutex that is released when its scope ends: `HOLD(&table->lock);`. */
#pragma once

#include <pthread.h>

#include "util/base/compiler.h"

#define HOLD(mutex) \
	UNUSED __attribute__((cleanup(lock__release))) pthread_mutex_t *held_ = lock__acquire(mutex)

static inline pthread_mutex_t *lock__acquire(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void lock__release(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
