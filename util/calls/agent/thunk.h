/*
 * Thunks: small pieces of code that call the agent and then jump on.
 *
 * To see a function return, the agent replaces its return address with a thunk. Each return address
 * has a thunk of its own, for good. The way back is thus never lost, whatever the program does with
 * its stacks: it may return twice, or on another thread.
 */
#pragma once

#include "util/calls/agent/table.h"

extern uint8_t *thunk__returns;
extern struct address_table thunk__by_return_address;

struct thunk_data {
	struct address_entry entry; /* its address is the thunk's target */
	void (*hook)(void);
};

/*
 * Says which copy of the agent holds the thunks, as its distance from this one. That should be the
 * preloaded copy: many unwinders look only in the program's own namespace.
 */
void thunks__place(intptr_t distance);

/* Both return 0 when there is no more room. The second needs the lock. */
uintptr_t thunk__new_return(uintptr_t return_address);
uintptr_t thunk__new_import(uintptr_t target, void (*hook)(void));

static inline bool thunk__is_return(uintptr_t address)
{
	return address - (uintptr_t)thunk__returns < RETURN_THUNKS * THUNK_SIZE;
}

static inline uintptr_t thunk__target(uintptr_t thunk)
{
	return ((struct thunk_data *)(thunk + THUNK_DATA_DISTANCE))->entry.address;
}

/* After a tail call, @return_address is a thunk already. */
static inline uintptr_t thunk__for_return(uintptr_t return_address)
{
	if (unlikely(thunk__is_return(return_address)))
		return return_address;

	struct thunk_data *data = address_table__find(&thunk__by_return_address, return_address);

	return likely(data) ? (uintptr_t)data - THUNK_DATA_DISTANCE :
			      thunk__new_return(return_address);
}
