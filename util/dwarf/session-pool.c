#include "util/dwarf/session-pool.h"

#include <pthread.h>

struct slot {
	void *session; /* first, so that its address is the slot's */
	const struct dso *dso;
	uint64_t released_at; /* 0 while the slot is empty */
	bool busy;
};

struct session_pool {
	pthread_mutex_t lock;
	pthread_cond_t released;
	VEC(struct slot) slots;
	uint64_t releases;
	void (*close_session)(void *session);
};

struct session_pool *session_pool__new(unsigned int slots, void (*close_session)(void *session))
{
	struct session_pool *pool = NEW(struct session_pool);

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->released, NULL);
	vec__extend(&pool->slots, slots);
	pool->close_session = close_session;
	return pool;
}

void session_pool__free(struct session_pool *pool)
{
	if (!pool)
		return;
	vec__for_each(slot, &pool->slots)
		if (slot->session)
			pool->close_session(slot->session);
	vec__free(&pool->slots);
	pthread_cond_destroy(&pool->released);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

static struct slot *session_pool__choose(struct session_pool *pool, const struct dso *dso)
{
	struct slot *stalest = NULL;

	vec__for_each(slot, &pool->slots) {
		if (slot->busy)
			continue;
		if (slot->dso == dso)
			return slot;
		if (!stalest || slot->released_at < stalest->released_at)
			stalest = slot;
	}
	return stalest;
}

void **session_pool__acquire(struct session_pool *pool, const struct dso *dso)
{
	struct slot *slot;

	pthread_mutex_lock(&pool->lock);
	while (!(slot = session_pool__choose(pool, dso)))
		pthread_cond_wait(&pool->released, &pool->lock);
	slot->busy = true;
	pthread_mutex_unlock(&pool->lock);

	if (slot->session && slot->dso != dso)
		pool->close_session(TAKE(slot->session));
	slot->dso = dso;
	return &slot->session;
}

void session_pool__release(struct session_pool *pool, void **session)
{
	struct slot *slot = (struct slot *)session;

	pthread_mutex_lock(&pool->lock);
	slot->busy = false;
	slot->released_at = slot->session ? ++pool->releases : 0;
	pthread_cond_signal(&pool->released);
	pthread_mutex_unlock(&pool->lock);
}
