/* Each thread's calls in progress, and where it writes its events. */
#pragma once

#include "util/calls/agent/module.h"

struct call_frame {
	uintptr_t slot; /* where its return address is */
	uintptr_t thunk; /* what that was replaced with; 0 if the function reports its own return */
	const struct hooked_function *function;
	uint64_t entered;
	/* Where its entry is in the chunk, valid while the lane's `era` is this one. */
	uint32_t offset, era;
	call_scope scope; /* of its callees */
	bool shown;
};

static inline bool call_frame__is_switch(const struct call_frame *frame)
{
	return frame->function->quirk == QUIRK_SWITCH;
}

/*
 * A hook has a lane to itself. A signal handler that interrupts a hook therefore moves to the next
 * lane, where all its calls begin and end before the hook goes on.
 */
struct event_lane {
	uintptr_t owner; /* the stack pointer of the hook that is using it, or 0 */
	struct call_frame *frames;
	uint32_t depth, capacity;
	call_scope outermost;
	bool is_undiverted; /* the true return addresses are back, while an exception is thrown */
	struct chunk *chunk;
	uint32_t clock; /* the upper half of the time, as last written to the chunk */
	uint32_t era; /* changes with each write that may not be taken back */
	struct calls_events origin;
};

struct agent_thread {
	uint32_t trusted_epoch; /* while it is the process's, this is the running thread's state */
	uint32_t epoch;
	struct event_lane lanes[CALLS_LANES];
	struct agent_thread *lender; /* in a child of vfork(), the parent whose memory it runs in */
	struct agent_thread *next; /* in a ring */
};

extern PER_THREAD struct agent_thread *thread__current;

struct event_lane *lane__acquire_slowly(uintptr_t stack);

/* For the hook whose stack pointer is @stack. NULL if there is none to be had. */
static inline struct event_lane *lane__acquire(uintptr_t stack)
{
	struct agent_thread *thread = thread__current;

	if (unlikely(!thread || thread->trusted_epoch != process->epoch || thread->lanes->owner))
		return lane__acquire_slowly(stack);
	thread->lanes->owner = stack;
	system__signal_fence();
	return thread->lanes;
}

static inline void lane__release(struct event_lane **lane)
{
	system__signal_fence();
	if (likely(*lane))
		(*lane)->owner = 0;
}

#define AUTO_LANE __attribute__((cleanup(lane__release)))

static inline struct call_frame *lane__top(const struct event_lane *lane)
{
	return likely(lane->depth) ? lane->frames + lane->depth - 1 : NULL;
}

static inline call_scope lane__scope(const struct event_lane *lane)
{
	return likely(lane->depth) ? lane__top(lane)->scope : lane->outermost;
}

/* Makes room for more frames. */
bool lane__grow(struct event_lane *lane);

/* Goes on with calls that began elsewhere: in the parent of a fork, or before a fiber's pause. */
void lane__inherit(struct event_lane *lane, const struct call_frame *frames, uint32_t depth);

/* Ends the calls above the first @depth, which were left without returning. */
void lane__unwind(struct event_lane *lane, uint32_t depth);

/* Ends the calls that cannot be in progress if the stack is in use only from @stack upwards. */
void lane__unwind_below(struct event_lane *lane, uintptr_t stack);

/* Between these, a child of vfork() may run in the current thread's place. */
void thread__lend(void);
void thread__reclaim(void);
