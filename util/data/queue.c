#include "util/data/queue.h"

#include "util/data/layout.h"

enum {
	BLOCK_SIZE = 1 << 20,
	LONGEST_RUN = 1 << 20, /* in bytes; it is handed over at once */
	MOST_SPARE_BLOCKS = 16,
};

/* Holds copied records. It is reused once the queue and all its runs are done with it. */
struct block {
	uint32_t users;
	size_t used;
	uint64_t words[BLOCK_SIZE / sizeof(uint64_t)];
};

struct run {
	uint64_t time, last_time; /* of its first record and of its last */
	uint64_t serial;
	struct record_span span;
	bool is_mixed; /* it has held other records than samples */
	struct block *block; /* NULL if the records lie elsewhere */
};

struct record_queue {
	const struct header *header;
	VEC(struct run) heap;
	struct run open; /* still growing, and so not in the heap; it may be zeroed */
	/* Released, and older than all in the heap: it only has to be given out. */
	struct run clear;
	uint64_t serial;
	bool is_loose;
	size_t mixed_runs; /* among those that wait */

	uint64_t released; /* up to this time */
	uint64_t newest, newest_of_last_round;

	struct block *filling;
	VEC(struct block *) spare;
	size_t blocks_in_use;
	struct queue_traffic traffic;
	bool is_spoilt;
};

static inline size_t stride(const struct perf_event_header *bytes)
{
	return roundup(bytes->size, sizeof(uint64_t));
}

static void leave_block(struct record_queue *queue, struct block *block)
{
	if (!block || --block->users)
		return;
	queue->blocks_in_use--;
	if (queue->spare.len < MOST_SPARE_BLOCKS)
		vec__push(&queue->spare, block);
	else
		free(block);
}

struct record_queue *record_queue__new(const struct header *header)
{
	struct record_queue *queue = NEW(struct record_queue);

	queue->header = header;
	return queue;
}

void record_queue__free(struct record_queue *queue)
{
	if (!queue)
		return;
	vec__for_each(run, &queue->heap)
		leave_block(queue, run->block);
	leave_block(queue, queue->open.block);
	leave_block(queue, queue->filling);
	leave_block(queue, queue->clear.block);
	vec__for_each(block, &queue->spare)
		free(*block);
	vec__free(&queue->spare);
	vec__free(&queue->heap);
	free(queue);
}

static inline bool precedes(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void close_run(struct record_queue *queue)
{
	size_t at = queue->heap.len;

	vec__extend(&queue->heap, 1);
	for (; at && precedes(&queue->open, &queue->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->heap.items[at] = queue->heap.items[(at - 1) / 2];
	queue->heap.items[at] = queue->open;
	queue->open = (struct run){ .last_time = queue->open.last_time };
}

static inline void sink_first(struct record_queue *queue)
{
	struct run *runs = queue->heap.items;

	for (size_t at = 0, child; (child = 2 * at + 1) < queue->heap.len; at = child) {
		if (child + 1 < queue->heap.len && precedes(&runs[child + 1], &runs[child]))
			child++;
		if (precedes(&runs[at], &runs[child]))
			break;

		struct run sunk = runs[at];

		runs[at] = runs[child];
		runs[child] = sunk;
	}
}

static inline void add(struct record_queue *queue, const struct perf_event_header *bytes,
		       struct block *block)
{
	uint64_t time = header__time_of(queue->header, bytes);
	const uint8_t *start = (const uint8_t *)bytes;

	if (unlikely(start != queue->open.span.end || time < queue->open.last_time ||
		     start - queue->open.span.next > LONGEST_RUN)) {
		if (queue->open.span.next)
			close_run(queue);
		queue->open = (struct run){ time,  time, queue->serial++, { start, start },
					    false, block };
		if (block)
			block->users++;
	}
	queue->open.span.end += stride(bytes);
	queue->open.last_time = time;
	if (unlikely(bytes->type != PERF_RECORD_SAMPLE) && !queue->open.is_mixed) {
		queue->open.is_mixed = true;
		queue->mixed_runs++;
	}
	queue->newest = MAX(queue->newest, time);
}

void record_queue__add_in_place(struct record_queue *queue, const struct perf_event_header *bytes)
{
	add(queue, bytes, NULL);
}

static struct perf_event_header *room(const struct record_queue *queue)
{
	return (void *)((uint8_t *)queue->filling->words + queue->filling->used);
}

struct perf_event_header *record_queue__reserve(struct record_queue *queue, size_t size)
{
	if (unlikely(!queue->filling || queue->filling->used + size > BLOCK_SIZE)) {
		leave_block(queue, queue->filling);
		queue->filling = queue->spare.len ? queue->spare.items[--queue->spare.len] :
						    mem__resize(NULL, 1, sizeof(struct block));
		queue->filling->users = 1;
		queue->filling->used = 0;
		queue->blocks_in_use++;
	}
	return room(queue);
}

void record_queue__commit(struct record_queue *queue)
{
	const struct perf_event_header *bytes = room(queue);

	queue->filling->used += stride(bytes);
	add(queue, bytes, queue->filling);
}

void record_queue__add(struct record_queue *queue, const struct perf_event_header *bytes)
{
	memcpy(record_queue__reserve(queue, bytes->size), bytes, bytes->size);
	record_queue__commit(queue);
}

void record_queue__release(struct record_queue *queue, uint64_t time)
{
	queue->released = time;
}

void record_queue__end_round(struct record_queue *queue)
{
	queue->released = queue->newest_of_last_round;
	queue->newest_of_last_round = queue->newest;
}

/* Records in a mapped file were sound when they were added, but the file may have changed since. */
static inline const struct perf_event_header *take_from(struct record_queue *queue, struct run *run)
{
	const struct perf_event_header *bytes = (const void *)run->span.next;

	if (unlikely(stride(bytes) - 1 >= (size_t)(run->span.end - run->span.next))) {
		queue->is_spoilt = true;
		return NULL;
	}
	run->span.next += stride(bytes);
	queue->traffic.last_was_in_place = !run->block;
	return bytes;
}

/* Whether all of the first run may go before anything else does. */
static bool first_is_clear(const struct record_queue *queue)
{
	const struct run *runs = queue->heap.items;

	if (runs->span.next + stride((const void *)runs->span.next) == runs->span.end)
		return true;
	if (!queue->is_loose || queue->mixed_runs)
		for (size_t child = 1; child <= 2 && child < queue->heap.len; child++)
			if (runs[child].time <= runs->last_time)
				return false;
	return runs->last_time <= queue->released;
}

static const struct perf_event_header *pop_from_heap(struct record_queue *queue)
{
	const struct perf_event_header *bytes;

	/* Its last record was the caller's until now. */
	leave_block(queue, TAKE(queue->clear.block));
	if (queue->open.span.next)
		close_run(queue);

	struct run *first = queue->heap.items;

	if (!queue->heap.len || first->time > queue->released)
		return NULL;
	if (first_is_clear(queue)) {
		queue->clear = *first;
		queue->traffic.popped_bytes += first->span.end - first->span.next;
		queue->mixed_runs -= first->is_mixed;
		*first = queue->heap.items[--queue->heap.len];
		bytes = take_from(queue, &queue->clear);
	} else {
		bytes = take_from(queue, first);
		queue->traffic.popped_bytes += bytes ? bytes->size : 0;
		first->time = header__time_of(queue->header, (const void *)first->span.next);
	}
	sink_first(queue);
	return bytes;
}

const struct perf_event_header *record_queue__pop(struct record_queue *queue)
{
	if (likely(queue->clear.span.next != queue->clear.span.end))
		return take_from(queue, &queue->clear);
	return pop_from_heap(queue);
}

struct record_span *record_queue__ready(struct record_queue *queue)
{
	return &queue->clear.span;
}

void record_queue__loosen(struct record_queue *queue, bool is_loose)
{
	queue->is_loose = is_loose;
}

const struct queue_traffic *record_queue__traffic(const struct record_queue *queue)
{
	return &queue->traffic;
}

size_t record_queue__footprint(const struct record_queue *queue)
{
	return queue->blocks_in_use * sizeof(struct block) + queue->heap.len * sizeof(struct run);
}

bool record_queue__is_empty(const struct record_queue *queue)
{
	return !queue->heap.len && !queue->open.span.next &&
	       queue->clear.span.next == queue->clear.span.end;
}

bool record_queue__is_spoilt(const struct record_queue *queue)
{
	return queue->is_spoilt;
}

uint64_t record_queue__latest(const struct record_queue *queue)
{
	return queue->open.last_time;
}
