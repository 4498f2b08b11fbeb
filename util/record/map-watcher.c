#include "util/record/map-watcher.h"

#include "util/base/lock.h"
#include "util/base/worker.h"

struct map_watcher {
	const struct header *header;
	mapping_listener *listener;
	void *context;
	struct worker worker;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct u64_vec posted; /* records, end to end */
	bool stopping;
};

/* Swaps @words, which are done with, for those that were posted. Returns false at the end. */
static bool await_post(struct map_watcher *watcher, struct u64_vec *words)
{
	struct u64_vec emptied = { words->items, 0, words->cap };

	HOLD(&watcher->lock);

	while (!watcher->posted.len && !watcher->stopping)
		pthread_cond_wait(&watcher->changed, &watcher->lock);
	*words = watcher->posted;
	watcher->posted = emptied;
	return !watcher->stopping;
}

static void run(void *context)
{
	struct map_watcher *watcher = context;
	AUTO_VEC struct u64_vec words = { 0 };
	struct record record;

	worker__raise_priority();
	while (await_post(watcher, &words)) {
		for (size_t at = 0; at < words.len;) {
			const struct perf_event_header *bytes = (const void *)&words.items[at];

			if (succeeded(record__parse(&record, watcher->header, bytes)))
				watcher->listener(watcher->context, &record);
			at += bytes->size / sizeof(uint64_t);
		}
	}
}

struct error *map_watcher__start(const struct header *header, mapping_listener *listener,
				 void *context, struct map_watcher **result)
{
	AUTO(map_watcher) struct map_watcher *watcher = NEW(struct map_watcher);

	*watcher = (struct map_watcher){ header, listener, context,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .changed = PTHREAD_COND_INITIALIZER };
	TRY(worker__start(&watcher->worker, run, watcher));
	*result = TAKE(watcher);
	return NULL;
}

void map_watcher__free(struct map_watcher *watcher)
{
	if (!watcher)
		return;
	pthread_mutex_lock(&watcher->lock);
	watcher->stopping = true;
	pthread_cond_signal(&watcher->changed);
	pthread_mutex_unlock(&watcher->lock);
	worker__join(&watcher->worker);
	vec__free(&watcher->posted);
	free(watcher);
}

void map_watcher__post(struct map_watcher *watcher, const struct perf_event_header *bytes)
{
	if (bytes->type != PERF_RECORD_MMAP2)
		return;

	HOLD(&watcher->lock);

	vec__append(&watcher->posted, bytes, bytes->size / sizeof(uint64_t));
	pthread_cond_signal(&watcher->changed);
}
