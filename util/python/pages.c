#include "util/python/pages.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Copies the pages at @addresses, up to the first that is not there. Returns whether any was. */
static bool copy(struct page_copies *copies, const uint64_t *addresses, size_t count)
{
	size_t first = copies->count;
	struct iovec ours = { copies->bytes[first], count * COPIED_PAGE_SIZE };

	for (size_t i = 0; i < count; i++) {
		copies->places[first + i] = (struct iovec){ (void *)addresses[i],
							    COPIED_PAGE_SIZE };
		copies->is_used[first + i] = false;
	}

	long copied = syscall(SYS_process_vm_readv, copies->tid, &ours, 1L, copies->places + first,
			      count, 0L);

	copies->count += MAX(copied, 0) / COPIED_PAGE_SIZE;
	return copies->count > first;
}

void page_copies__begin(struct page_copies *copies, uint32_t tid, const uint64_t *addresses,
			size_t count)
{
	copies->tid = tid;
	copies->count = 0;
	if (count)
		copy(copies, addresses, count);
}

static const uint8_t *page_at(struct page_copies *copies, uint64_t address)
{
	size_t index = 0;

	while (index < copies->count && copies->places[index].iov_base != (void *)address)
		index++;
	if (index == MOST_COPIED_PAGES)
		index = --copies->count;
	if (index == copies->count && !copy(copies, &address, 1))
		return NULL;
	copies->is_used[index] = true;
	return copies->bytes[index];
}

bool page_copies__read(struct page_copies *copies, void *to, uint64_t size, uint64_t address)
{
	for (uint64_t done = 0, part; done < size; done += part) {
		uint64_t within = (address + done) % COPIED_PAGE_SIZE;
		const uint8_t *page = page_at(copies, address + done - within);

		if (!page) {
			memset(to, 0, size);
			return false;
		}
		part = MIN(size - done, COPIED_PAGE_SIZE - within);
		memcpy((uint8_t *)to + done, page + within, part);
	}
	return true;
}

size_t page_copies__list_used(const struct page_copies *copies, uint64_t *addresses)
{
	size_t count = 0;

	for (size_t i = 0; i < copies->count; i++)
		if (copies->is_used[i])
			addresses[count++] = (uintptr_t)copies->places[i].iov_base;
	return count;
}
