/*
 * Reads a process's memory through the kernel, so that a bad pointer does no harm.
 *
 * A system call costs more than copying a page, and the program waits meanwhile. So memory is read
 * by the page, and of all the pages that a thread's last walk used, the parts that walks have
 * needed are read again in one call. The heap agent has this too, so it allocates nothing.
 */
#pragma once

#include <sys/uio.h>

#include "util/base/compiler.h"

enum { COPIED_PAGE_SIZE = 4096, MOST_COPIED_PAGES = 512 };

struct page_part {
	uint64_t page; /* its address */
	uint32_t start, end;
};

struct page_copies {
	uint32_t tid;
	size_t count;
	struct page_copy {
		struct page_part needed; /* this much has been copied, if not the whole */
		bool is_whole, is_used;
	} pages[MOST_COPIED_PAGES];
	struct iovec ours[MOST_COPIED_PAGES], theirs[MOST_COPIED_PAGES];
	uint8_t bytes[MOST_COPIED_PAGES][COPIED_PAGE_SIZE];
};

/* Forgets all copies, and reads ahead @parts of the memory of thread @tid. */
void page_copies__begin(struct page_copies *copies, uint32_t tid, const struct page_part *parts,
			size_t count);

/* On failure, @to is zeroed. */
bool page_copies__read(struct page_copies *copies, void *to, uint64_t size, uint64_t address);

/* Gives the parts that were needed, at most @count, for the next beginning. Returns how many. */
size_t page_copies__list_used(const struct page_copies *copies, struct page_part *parts);
