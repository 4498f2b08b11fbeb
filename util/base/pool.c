#include "util/base/pool.h"

#include "util/base/lock.h"
#include "util/base/vec.h"
#include "util/base/worker.h"

struct pool {
	VEC(struct worker *) workers;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t posted, all_done;
	void (*job)(void *context, size_t index);
	void *context;
	size_t count, started, done;
	bool closing;
};

struct pool *pool__new(void)
{
	struct pool *pool = NEW(struct pool);

	*pool = (struct pool){ .lock = PTHREAD_MUTEX_INITIALIZER,
			       .posted = PTHREAD_COND_INITIALIZER,
			       .all_done = PTHREAD_COND_INITIALIZER };
	return pool;
}

void pool__free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->posted);
	pthread_mutex_unlock(&pool->lock);
	vec__for_each(worker, &pool->workers) {
		worker__join(*worker);
		free(*worker);
	}
	vec__free(&pool->workers);
	free(pool);
}

/* The caller holds the lock, which is let go during each job. */
static void take_jobs(struct pool *pool)
{
	while (pool->started < pool->count) {
		size_t index = pool->started++;

		pthread_mutex_unlock(&pool->lock);
		pool->job(pool->context, index);
		pthread_mutex_lock(&pool->lock);
		if (++pool->done == pool->count)
			pthread_cond_signal(&pool->all_done);
	}
}

static void serve(void *context)
{
	struct pool *pool = context;

	HOLD(&pool->lock);

	for (take_jobs(pool); !pool->closing; take_jobs(pool))
		pthread_cond_wait(&pool->posted, &pool->lock);
}

/* If a thread cannot be started, the others do its share. */
static void add_worker(struct pool *pool)
{
	vec__push(&pool->workers, NEW(struct worker));
	error__free(worker__start(*vec__last(&pool->workers), serve, pool));
}

void pool__run(struct pool *pool, size_t threads, size_t count,
	       void (*job)(void *context, size_t index), void *context)
{
	HOLD(&pool->lock);

	pool->job = job;
	pool->context = context;
	pool->count = count;
	pool->started = pool->done = 0;
	for (size_t helper = 0; helper + 1 < MIN(threads, count); helper++) {
		if (helper < pool->workers.len)
			pthread_cond_signal(&pool->posted);
		else
			add_worker(pool);
	}
	take_jobs(pool);
	while (pool->done < count)
		pthread_cond_wait(&pool->all_done, &pool->lock);
}

void pool__for_each(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct pool *pool = pool__new();

	pool__run(pool, workers__most(), count, job, context);
	pool__free(pool);
}
