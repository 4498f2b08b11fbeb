#include "util/record/java/memory.h"

#include <errno.h>
#include <sys/uio.h>

#include "util/base/clock.h"

enum { KEPT_PAGE_SIZE = 4096, MOST_PAGES = 16384 };

struct kept_page {
	uint64_t number;
	uint64_t round; /* in which it was last asked for */
	bool is_valid;
	uint8_t bytes[KEPT_PAGE_SIZE];
};

bool kept_memory__advance(struct kept_memory *memory, uint64_t time)
{
	if (memory->round && time <= memory->round_start)
		return false;
	memory->round++;
	memory->round_start = clock__now();
	return true;
}

static void fetch(struct kept_memory *memory, struct kept_page *page)
{
	struct iovec ours = { page->bytes, KEPT_PAGE_SIZE };
	struct iovec theirs = { (void *)(page->number * KEPT_PAGE_SIZE), KEPT_PAGE_SIZE };

	page->round = memory->round;
	if (memory->refusal)
		return;
	if (process_vm_readv((pid_t)memory->pid, &ours, 1, &theirs, 1, 0) == KEPT_PAGE_SIZE)
		page->is_valid = true;
	else if (errno == EFAULT || errno == ENOMEM)
		page->is_valid = false;
	else
		memory->refusal = errno;
}

static struct kept_page *find_page(struct kept_memory *memory, uint64_t number)
{
	const uint64_t *known = u64_map__find(&memory->pages, number);
	struct kept_page *page;

	if (known)
		return (struct kept_page *)(uintptr_t)*known;
	if (memory->refusal)
		return NULL;
	if (memory->pages.entries.len == MOST_PAGES)
		kept_memory__deinit(memory);
	page = NEW(struct kept_page);
	page->number = number;
	*u64_map__at(&memory->pages, number) = (uintptr_t)page;
	return page;
}

void kept_memory__expire(struct kept_memory *memory, uint64_t address)
{
	struct kept_page *page = find_page(memory, address / KEPT_PAGE_SIZE);

	if (page)
		page->round = 0;
}

static const uint8_t *page_bytes(struct kept_memory *memory, uint64_t number)
{
	struct kept_page **recent = &memory->recent[number % ARRAY_SIZE(memory->recent)];

	if (!*recent || (*recent)->number != number)
		*recent = number ? find_page(memory, number) : NULL;
	if (!*recent)
		return NULL;
	if ((*recent)->round != memory->round)
		fetch(memory, *recent);
	return (*recent)->is_valid ? (*recent)->bytes : NULL;
}

bool kept_memory__read(struct kept_memory *memory, uint64_t address, void *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		const uint8_t *page = page_bytes(memory, (address + done) / KEPT_PAGE_SIZE);
		size_t offset = (address + done) % KEPT_PAGE_SIZE;

		if (!page)
			return false;
		part = MIN(size - done, KEPT_PAGE_SIZE - offset);
		memcpy((char *)bytes + done, page + offset, part);
	}
	return true;
}

bool kept_memory__string(struct kept_memory *memory, uint64_t address, char *text, size_t room)
{
	for (size_t done = 0, part; done < room; done += part) {
		part = MIN(room - done, KEPT_PAGE_SIZE - (address + done) % KEPT_PAGE_SIZE);
		if (!kept_memory__read(memory, address + done, text + done, part))
			return false;
		if (memchr(text + done, '\0', part))
			return true;
	}
	return false;
}

void kept_memory__deinit(struct kept_memory *memory)
{
	vec__for_each(entry, &memory->pages.entries)
		free((void *)(uintptr_t)entry->value);
	u64_map__deinit(&memory->pages);
	memset(memory->recent, 0, sizeof(memory->recent));
}
