#include "util/record/herald.h"

#include "util/base/lock.h"
#include "util/base/worker.h"

struct herald {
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
static bool await_post(struct herald *herald, struct u64_vec *words)
{
	struct u64_vec emptied = { words->items, 0, words->cap };

	HOLD(&herald->lock);

	while (!herald->posted.len && !herald->stopping)
		pthread_cond_wait(&herald->changed, &herald->lock);
	*words = herald->posted;
	herald->posted = emptied;
	return !herald->stopping;
}

static void run(void *context)
{
	struct herald *herald = context;
	AUTO_VEC struct u64_vec words = { 0 };
	struct record record;

	worker__hurry();
	while (await_post(herald, &words)) {
		for (size_t at = 0; at < words.len;) {
			const struct perf_event_header *bytes = (const void *)&words.items[at];

			if (succeeded(record__parse(&record, herald->header, bytes)))
				herald->listener(herald->context, &record);
			at += bytes->size / sizeof(uint64_t);
		}
	}
}

struct error *herald__start(const struct header *header, mapping_listener *listener, void *context,
			    struct herald **result)
{
	AUTO(herald) struct herald *herald = NEW(struct herald);

	*herald = (struct herald){ header, listener, context, .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	TRY(worker__start(&herald->worker, run, herald));
	*result = TAKE(herald);
	return NULL;
}

void herald__free(struct herald *herald)
{
	if (!herald)
		return;
	pthread_mutex_lock(&herald->lock);
	herald->stopping = true;
	pthread_cond_signal(&herald->changed);
	pthread_mutex_unlock(&herald->lock);
	worker__join(&herald->worker);
	vec__free(&herald->posted);
	free(herald);
}

void herald__post(struct herald *herald, const struct perf_event_header *bytes)
{
	if (bytes->type != PERF_RECORD_MMAP2)
		return;

	HOLD(&herald->lock);

	vec__append(&herald->posted, bytes, bytes->size / sizeof(uint64_t));
	pthread_cond_signal(&herald->changed);
}
