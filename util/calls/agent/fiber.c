#include "util/calls/agent/fiber.h"

#include "util/calls/agent/events.h"

struct fiber {
	struct address_entry entry; /* by the slot of its last call, which is the switch */
	struct call_frame *frames;
	uint32_t depth, capacity;
};

static struct address_table fibers;

static void suspend(const struct call_frame *frames, uint32_t depth)
{
	EXCLUSIVE();
	uintptr_t slot = frames[depth - 1].slot;
	struct fiber *fiber = address_table__find(&fibers, slot);

	if (!fiber && (fiber = system__allocate(sizeof(*fiber)))) {
		fiber->entry.address = slot;
		address_table__add(&fibers, &fiber->entry);
	}
	if (!fiber)
		return;
	if (fiber->capacity < depth) {
		size_t size = 2 * sizeof(*frames) * depth;

		fiber->frames = size > MACHINE_PAGE_SIZE ? system__map(size) :
							   system__allocate(size);
		fiber->capacity = fiber->frames ? 2 * depth : 0;
	}
	fiber->depth = fiber->frames ? depth : 0;
	for (uint32_t i = 0; i < fiber->depth; i++)
		fiber->frames[i] = frames[i];
}

RARE void lane__suspend_fibers(const struct event_lane *lane, uint32_t depth)
{
	for (uint32_t last = depth; last < lane->depth; last++) {
		if (call_frame__is_switch(&lane->frames[last])) {
			suspend(&lane->frames[depth], last + 1 - depth);
			depth = last + 1;
		}
	}
}

RARE bool lane__resume_fiber(struct event_lane *lane, uintptr_t slot, uintptr_t thunk)
{
	struct fiber *fiber = address_table__find(&fibers, slot);

	if (!fiber || !fiber->depth || fiber->frames[fiber->depth - 1].thunk != thunk)
		return false;
	lane__inherit(lane, fiber->frames, fiber->depth);
	fiber->depth = 0;
	return true;
}
