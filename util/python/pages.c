#include "util/python/pages.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Copies @parts to the pages from @first on, up to one that is not there. Returns how many. */
static size_t copy(struct page_copies *copies, size_t first, const struct page_part *parts,
		   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t size = parts[i].end - parts[i].start;

		copies->ours[i] = (struct iovec){ copies->bytes[first + i] + parts[i].start, size };
		copies->theirs[i] = (struct iovec){ (void *)(parts[i].page + parts[i].start),
						    size };
	}

	long left = syscall(SYS_process_vm_readv, copies->tid, copies->ours, count, copies->theirs,
			    count, 0L);
	size_t done = 0;

	while (done < count && (left -= (long)copies->ours[done].iov_len) >= 0)
		done++;
	return done;
}

void page_copies__begin(struct page_copies *copies, uint32_t tid, const struct page_part *parts,
			size_t count)
{
	copies->tid = tid;
	copies->count = count ? copy(copies, 0, parts, count) : 0;
	for (size_t i = 0; i < copies->count; i++)
		copies->pages[i] = (struct page_copy){ .needed = parts[i] };
}

static const uint8_t *bytes_of(struct page_copies *copies, struct page_part part)
{
	size_t index = 0;

	while (index < copies->count && copies->pages[index].needed.page != part.page)
		index++;
	if (index == MOST_COPIED_PAGES)
		index = --copies->count;

	struct page_copy *page = &copies->pages[index];
	bool is_new = index == copies->count;

	if (is_new)
		*page = (struct page_copy){ .needed = part };
	if (!page->is_whole &&
	    (is_new || part.start < page->needed.start || part.end > page->needed.end)) {
		if (!copy(copies, index, &(struct page_part){ part.page, 0, COPIED_PAGE_SIZE }, 1))
			return NULL;
		page->is_whole = true;
	}
	copies->count += is_new;
	page->is_used = true;
	page->needed.start = MIN(page->needed.start, part.start);
	page->needed.end = MAX(page->needed.end, part.end);
	return copies->bytes[index] + part.start;
}

bool page_copies__read(struct page_copies *copies, void *to, uint64_t size, uint64_t address)
{
	for (uint64_t done = 0, length; done < size; done += length) {
		uint32_t start = (address + done) % COPIED_PAGE_SIZE;

		length = MIN(size - done, COPIED_PAGE_SIZE - start);

		const uint8_t *bytes = bytes_of(copies,
						(struct page_part){ address + done - start, start,
								    start + length });

		if (!bytes) {
			memset(to, 0, size);
			return false;
		}
		memcpy((uint8_t *)to + done, bytes, length);
	}
	return true;
}

size_t page_copies__list_used(const struct page_copies *copies, struct page_part *parts)
{
	size_t count = 0;

	for (size_t i = 0; i < copies->count; i++)
		if (copies->pages[i].is_used)
			parts[count++] = copies->pages[i].needed;
	return count;
}
