/*
 * Reads a process's memory through the kernel, so that a bad pointer does no harm.
 *
 * A system call costs more than copying a page, and the program waits meanwhile. So memory is read
 * by the page, and all the pages that a thread's last walk used are read again in one call. The
 * heap agent has this too, so it allocates nothing.
 */
#pragma once

#include <sys/uio.h>

#include "util/base/compiler.h"

enum { COPIED_PAGE_SIZE = 4096, MOST_COPIED_PAGES = 512 };

struct page_copies {
	uint32_t tid;
	size_t count;
	struct iovec places[MOST_COPIED_PAGES];
	bool is_used[MOST_COPIED_PAGES];
	uint8_t bytes[MOST_COPIED_PAGES][COPIED_PAGE_SIZE];
};

/* Forgets all copies, and reads ahead the pages at @addresses in the memory of thread @tid. */
void page_copies__begin(struct page_copies *copies, uint32_t tid, const uint64_t *addresses,
			size_t count);

/* On failure, @to is zeroed. */
bool page_copies__read(struct page_copies *copies, void *to, uint64_t size, uint64_t address);

/* Gives those that were needed, at most @count, for the next beginning. Returns how many. */
size_t page_copies__list_used(const struct page_copies *copies, uint64_t *addresses);
