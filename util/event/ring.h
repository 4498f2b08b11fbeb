/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include "util/event/evlist.h"

/*
 * A ring belongs to an idle event of our own, so it can be sized before any real event is opened,
 * and does not depend on the life of any profiled thread. A zeroed ring is closed.
 */
struct ring {
	int fd; /* polls as readable past the watermark */
	int cpu;
	struct perf_event_mmap_page *control;
	size_t size; /* of the data */
	uint64_t head, tail;
	void *unwrapped; /* a record that ran past the end, in one piece */
	uint64_t earlier_tail; /* as of the last refresh */
	bool may_have_filled;
};

/*
 * @size is a power of two and at least a page. The error's code is ENOMEM if we may not lock that
 * much memory.
 */
struct error *ring__open(struct ring *ring, int cpu, size_t size, size_t watermark);
void ring__deinit(struct ring *ring);

/* Sends an event's records here. It must be on the ring's CPU and use CLOCK_MONOTONIC. */
struct error *ring__attach(const struct ring *ring, const struct event_handle *handle);

/* Makes the records written so far visible to ring__next(). */
void ring__refresh(struct ring *ring);

/* The next record or NULL. Gives the previous record's space back to the kernel. */
const struct perf_event_header *ring__next(struct ring *ring);
