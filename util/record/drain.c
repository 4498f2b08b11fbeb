#include "util/record/drain.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "util/base/clock.h"
#include "util/base/lock.h"
#include "util/base/worker.h"

enum {
	BATCH_INTERVAL_MS = 50,
	FULL_BATCH_WORDS = (1 << 20) / sizeof(uint64_t),
	LARGEST_BACKLOG_WORDS = (256 << 20) / sizeof(uint64_t),
	SPARE_BATCHES = 4,
};

/*
 * Each record of a map or a fork wakes us, so that a file is held before it can be removed. That
 * costs the process that wrote it some microseconds, so in a storm of them we look by the clock.
 */
enum {
	STORM_RATE = 4000, /* records a second */
	LONGEST_STORM_WAIT_NS = 2 * NSEC_PER_MSEC,
	SHORTEST_NS_PER_BYTE = 8, /* a tracking ring fills no faster than this */
};

struct drain {
	struct rings *rings;
	const struct header *header;
	struct map_watcher *map_watcher;
	struct worker worker;
	uint64_t tracking_records; /* in the batch at hand */
	int stop_fd;
	int ready_fd; /* counts the waiting batches */

	pthread_mutex_t lock; /* guards the rest */
	struct ring_batch *oldest, **end;
	size_t backlog_words;
	VEC(struct ring_batch *) spares; /* their memory is faulted in already */
};

static void ring_batch__free(struct ring_batch *batch)
{
	vec__free(&batch->words);
	vec__free(&batch->starts);
	free(batch);
}

static void ring_batch__add(struct ring_batch *batch, const struct perf_event_header *bytes)
{
	vec__push(&batch->starts, batch->words.len);
	vec__append(&batch->words, bytes, bytes->size / sizeof(uint64_t));
}

static void ring_batch__add_sample(struct ring_batch *batch, const struct header *header,
				   const struct perf_event_header *bytes)
{
	struct record record;
	union record_buffer *room;

	if (!succeeded(record__parse(&record, header, bytes)) || !record.sample.user_stack) {
		ring_batch__add(batch, bytes);
		return;
	}
	vec__reserve(&batch->words, batch->words.len + ARRAY_SIZE(room->words));
	room = (union record_buffer *)(batch->words.items + batch->words.len);
	record__compose(&record, header, room);
	vec__push(&batch->starts, batch->words.len);
	batch->words.len += room->header.size / sizeof(uint64_t);
}

static void empty_tracking_ring(struct drain *drain, struct ring *ring, struct ring_batch *batch)
{
	ring__refresh(ring);
	for (const struct perf_event_header *bytes; (bytes = ring__next(ring));) {
		drain->tracking_records++;
		map_watcher__post(drain->map_watcher, bytes);
		ring_batch__add(batch, bytes);
	}
}

static void empty_sample_ring(struct drain *drain, struct ring *ring, struct ring_batch *batch,
			      bool overloaded)
{
	ring__refresh(ring);
	for (const struct perf_event_header *bytes; (bytes = ring__next(ring));) {
		if (bytes->type == PERF_RECORD_SAMPLE && !overloaded)
			ring_batch__add_sample(batch, drain->header, bytes);
		else if (bytes->type != PERF_RECORD_SAMPLE)
			ring_batch__add(batch, bytes);
		else
			batch->dropped++;
	}
}

static void make_pass(struct drain *drain, struct ring_batch *batch, bool overloaded)
{
	batch->time = clock__now();
	vec__for_each(ring, &drain->rings->samples)
		empty_sample_ring(drain, ring, batch, overloaded);
	vec__for_each(ring, &drain->rings->switches)
		empty_sample_ring(drain, ring, batch, overloaded);
	vec__for_each(ring, &drain->rings->tracking)
		empty_tracking_ring(drain, ring, batch);
}

static struct ring_batch *begin_batch(struct drain *drain, bool *overloaded)
{
	pthread_mutex_lock(&drain->lock);

	struct ring_batch *batch = drain->spares.len ? drain->spares.items[--drain->spares.len] :
						       NEW(struct ring_batch);

	*overloaded = drain->backlog_words > LARGEST_BACKLOG_WORDS;
	pthread_mutex_unlock(&drain->lock);
	return batch;
}

static void hand_over(struct drain *drain, struct ring_batch *batch)
{
	pthread_mutex_lock(&drain->lock);
	*drain->end = batch;
	drain->end = &batch->next;
	drain->backlog_words += batch->words.len;
	pthread_mutex_unlock(&drain->lock);
	eventfd_write(drain->ready_fd, 1);
}

struct pollfds VEC_MEMBERS(struct pollfd);

static void watch(struct pollfds *fds, const struct ring_list *rings)
{
	vec__for_each(ring, rings)
		vec__push(fds, (struct pollfd){ ring->fd, POLLIN, 0 });
}

/* The tracking rings are the last of @fds. */
static void await_records(const struct drain *drain, struct pollfds *fds, uint64_t patience,
			  bool in_storm)
{
	const struct ring_list *tracking = &drain->rings->tracking;

	if (in_storm)
		patience = MIN(patience, MIN(tracking->items[0].size * SHORTEST_NS_PER_BYTE,
					     LONGEST_STORM_WAIT_NS));
	ppoll(fds->items, fds->len - (in_storm ? tracking->len : 0),
	      &(struct timespec){ .tv_nsec = (long)patience }, NULL);
}

static void run(void *context)
{
	struct drain *drain = context;
	AUTO_VEC struct pollfds fds = { 0 };
	bool stopping = false, in_storm = false, overloaded;

	worker__raise_priority();
	vec__push(&fds, (struct pollfd){ drain->stop_fd, POLLIN, 0 });
	watch(&fds, &drain->rings->samples);
	watch(&fds, &drain->rings->switches);
	watch(&fds, &drain->rings->tracking);

	while (!stopping) {
		struct ring_batch *batch = begin_batch(drain, &overloaded);
		uint64_t start = clock__now(), due = start + BATCH_INTERVAL_MS * NSEC_PER_MSEC, now;

		drain->tracking_records = 0;
		for (now = start; !stopping && now < due && batch->words.len < FULL_BATCH_WORDS;
		     now = clock__now()) {
			await_records(drain, &fds, due - now, in_storm);
			stopping = fds.items[0].revents;
			make_pass(drain, batch, overloaded);
		}
		in_storm = drain->tracking_records * NSEC_PER_SEC > STORM_RATE * (now - start);
		hand_over(drain, batch);
	}
}

struct error *drain__start(struct rings *rings, const struct header *header,
			   struct map_watcher *map_watcher, struct drain **result)
{
	AUTO(drain) struct drain *drain = NEW(struct drain);

	*drain = (struct drain){
		.rings = rings,
		.header = header,
		.map_watcher = map_watcher,
		.stop_fd = eventfd(0, EFD_CLOEXEC),
		.ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.end = &drain->oldest,
	};
	if (drain->stop_fd < 0 || drain->ready_fd < 0)
		return error__system(errno, "cannot start reading samples");
	TRY(worker__start(&drain->worker, run, drain));
	*result = TAKE(drain);
	return NULL;
}

void drain__stop(struct drain *drain)
{
	eventfd_write(drain->stop_fd, 1);
	worker__join(&drain->worker);
}

void drain__free(struct drain *drain)
{
	if (!drain)
		return;
	drain__stop(drain);
	for (struct ring_batch *batch; (batch = drain__take(drain));)
		ring_batch__free(batch);
	vec__for_each(spare, &drain->spares)
		ring_batch__free(*spare);
	vec__free(&drain->spares);
	cleanup__close(&drain->stop_fd);
	cleanup__close(&drain->ready_fd);
	free(drain);
}

int drain__fd(const struct drain *drain)
{
	return drain->ready_fd;
}

struct ring_batch *drain__take(struct drain *drain)
{
	struct ring_batch *batch;
	eventfd_t one;

	if (eventfd_read(drain->ready_fd, &one))
		return NULL;
	pthread_mutex_lock(&drain->lock);
	batch = drain->oldest;
	drain->oldest = batch->next;
	if (!drain->oldest)
		drain->end = &drain->oldest;
	drain->backlog_words -= batch->words.len;
	pthread_mutex_unlock(&drain->lock);
	return batch;
}

/* Whether it grew for a burst that is over. Vectors double, and a sample needs room for any record.
 */
static bool ring_batch__is_oversized(const struct ring_batch *batch)
{
	return batch->words.cap >
	       4 * batch->words.len + 2 * sizeof(union record_buffer) / sizeof(uint64_t);
}

void drain__recycle(struct drain *drain, struct ring_batch *batch)
{
	if (!batch)
		return;

	HOLD(&drain->lock);

	if (drain->spares.len >= (drain->oldest ? SPARE_BATCHES : 1) ||
	    ring_batch__is_oversized(batch)) {
		ring_batch__free(batch);
		return;
	}
	*batch = (struct ring_batch){ .words = batch->words, .starts = batch->starts };
	batch->words.len = batch->starts.len = 0;
	vec__push(&drain->spares, batch);
}
