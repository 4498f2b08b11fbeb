/* A set of addresses with linear probing, in memory of its own. */
#include "util/heap/agent/agent.h"

enum { FIRST_CAPACITY = 1 << 10 };

_Atomic uint8_t blocks_filter[1 << FILTER_BITS];

static struct block_set {
	const void **slots;
	size_t capacity, count;
} set;

static size_t home_of(const void *block)
{
	return ((uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (set.capacity - 1);
}

static size_t after(size_t at)
{
	return (at + 1) & (set.capacity - 1);
}

/* Where @block is, or the empty slot where it would go. */
static size_t place_of(const void *block)
{
	size_t at = home_of(block);

	while (set.slots[at] && set.slots[at] != block)
		at = after(at);
	return at;
}

static void release(const struct block_set *old)
{
	if (old->slots)
		munmap(old->slots, old->capacity * sizeof(*old->slots));
}

static bool grow(void)
{
	struct block_set old = set;
	size_t capacity = MAX(2 * old.capacity, (size_t)FIRST_CAPACITY);
	void *slots = mmap(NULL, capacity * sizeof(*set.slots), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (slots == MAP_FAILED)
		return false;
	madvise(slots, capacity * sizeof(*set.slots), MADV_DONTFORK);
	set = (struct block_set){ slots, capacity, old.count };
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i])
			set.slots[place_of(old.slots[i])] = old.slots[i];
	release(&old);
	return true;
}

/* A slot of the filter that overflows stays full, which only costs time. */
static void count_in_filter(const void *block, int change)
{
	_Atomic uint8_t *slot = blocks__slot(block);
	uint8_t count = atomic_load_explicit(slot, memory_order_relaxed);

	if (count != UINT8_MAX)
		atomic_store_explicit(slot, count + change, memory_order_relaxed);
}

bool blocks__hold(const void *block)
{
	return set.count && set.slots[place_of(block)];
}

bool blocks__add(const void *block)
{
	if (blocks__hold(block))
		return true;
	if (set.count >= set.capacity / 2 && !grow())
		return false;
	set.slots[place_of(block)] = block;
	set.count++;
	count_in_filter(block, 1);
	return true;
}

/* Those that follow are put in again, so that no search stops short at the hole. */
void blocks__remove(const void *block)
{
	size_t at = place_of(block);

	set.slots[at] = NULL;
	set.count--;
	count_in_filter(block, -1);
	while (set.slots[at = after(at)]) {
		const void *moved = set.slots[at];

		set.slots[at] = NULL;
		set.slots[place_of(moved)] = moved;
	}
}

/* The slots did not come along through the fork. The filter did, and only costs time. */
void blocks__forget_all(void)
{
	set = (struct block_set){ 0 };
}
