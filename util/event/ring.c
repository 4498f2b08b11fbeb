#include "util/event/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "util/event/open.h"

struct error *ring__open(struct ring *ring, int cpu, size_t size, size_t watermark)
{
	struct perf_event_attr attr = event_attr__dummy();
	AUTO_CLOSE int fd = -1;

	attr.watermark = true;
	attr.wakeup_watermark = watermark;
	TRY(event_attr__open_on_self(&attr, cpu, &fd));

	void *memory = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error__system(errno == EPERM ? ENOMEM : errno,
				     "cannot lock a buffer of %zu KB for each CPU", size / 1024);
	*ring = (struct ring){ .fd = take_fd(&fd), .cpu = cpu, .control = memory, .size = size };
	return NULL;
}

void ring__deinit(struct ring *ring)
{
	if (!ring->control)
		return;
	munmap(TAKE(ring->control), getpagesize() + ring->size);
	close(ring->fd);
	free(ring->unwrapped);
}

struct error *ring__attach(const struct ring *ring, const struct event_handle *handle)
{
	if (ioctl(handle->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
		return error__system(errno, "cannot attach an event to CPU %d's buffer", ring->cpu);
	return NULL;
}

void ring__refresh(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	/* Since the last refresh, it has held no more than this. */
	ring->may_have_filled |= ring->head - ring->earlier_tail + UINT16_MAX > ring->size;
	ring->earlier_tail = ring->tail;
}

const struct perf_event_header *ring__next(struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	if (ring->tail == ring->head)
		return NULL;

	const char *data = (const char *)ring->control + ring->control->data_offset;
	size_t offset = ring->tail & (ring->size - 1), room = ring->size - offset;
	/* Records are 8-byte aligned, so a header is never split. */
	const struct perf_event_header *record = (const void *)(data + offset);

	ring->tail += record->size;
	if (record->size <= room)
		return record;
	if (!ring->unwrapped)
		ring->unwrapped = mem__zalloc(1, UINT16_MAX);
	memcpy(mempcpy(ring->unwrapped, record, room), data, record->size - room);
	return ring->unwrapped;
}
