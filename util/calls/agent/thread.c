#include "util/calls/agent/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "util/calls/agent/events.h"

enum {
	FIRST_CAPACITY = 256,
	/* Checking more than one for each new thread keeps the dead from piling up. */
	THREADS_TO_CHECK = 4,
};

#define UNTRUSTED UINT32_MAX

PER_THREAD struct agent_thread *thread__current;

static struct agent_thread *ring;

RARE bool lane__grow(struct event_lane *lane)
{
	UNINTERRUPTED();
	size_t capacity = lane->capacity ? 2 * (size_t)lane->capacity : FIRST_CAPACITY;
	size_t size = capacity * sizeof(struct call_frame);
	struct call_frame *frames = lane->frames ?
					    system__mapping(SYSCALL(mremap, lane->frames, size / 2,
								    size, MREMAP_MAYMOVE)) :
					    system__map(size);

	if (!frames)
		return false;
	lane->frames = frames;
	lane->capacity = capacity;
	return true;
}

RARE void lane__unwind(struct event_lane *lane, uint32_t depth)
{
	for (; lane->depth > depth; lane->depth--)
		if (lane__top(lane)->shown)
			lane__write_exit(lane, lane__top(lane), NULL);
}

/* Whether what was at @address is gone, given that the stack pointer has reached @stack. */
static bool is_left_behind(uintptr_t address, uintptr_t stack, const stack_t *alternate)
{
	bool was_alternate = address - (uintptr_t)alternate->ss_sp < alternate->ss_size;
	bool is_alternate = stack - (uintptr_t)alternate->ss_sp < alternate->ss_size;

	/* The signal stack may lie above or below the ordinary one, but it always comes after. */
	return was_alternate == is_alternate ? address < stack : was_alternate;
}

static stack_t alternate_stack(void)
{
	stack_t alternate = { 0 };

	SYSCALL(sigaltstack, NULL, &alternate);
	return alternate;
}

RARE void lane__unwind_below(struct event_lane *lane, uintptr_t stack)
{
	stack_t alternate = alternate_stack();
	uint32_t depth = lane->depth;

	/* Addresses on different stacks say nothing about which call came first. */
	while (depth && !call_frame__is_switch(&lane->frames[depth - 1]) &&
	       is_left_behind(lane->frames[depth - 1].slot, stack, &alternate))
		depth--;
	lane__unwind(lane, depth);
}

/* Nothing tells the agent that a thread has ended. The recorder collects its last chunks. */
static bool has_ended(const struct agent_thread *thread)
{
	const struct calls_events *origin = &thread->lanes->origin;

	return !thread->lender && thread != thread__current &&
	       (thread->epoch != process->epoch ||
		SYSCALL(tgkill, origin->pid, origin->tid, 0) == -ESRCH);
}

static struct agent_thread *reuse_or_allocate(void)
{
	for (int i = 0; ring && i < THREADS_TO_CHECK; i++) {
		ring = ring->next;
		if (has_ended(ring))
			return ring;
	}

	struct agent_thread *thread = system__allocate(sizeof(*thread));

	if (!thread)
		return NULL;
	thread->next = ring ? ring->next : thread;
	system__signal_fence();
	if (ring)
		ring->next = thread;
	ring = thread;
	return thread;
}

RARE void lane__inherit(struct event_lane *lane, const struct call_frame *frames, uint32_t depth)
{
	for (uint32_t i = 0; i < depth && (lane->depth < lane->capacity || lane__grow(lane)); i++) {
		struct call_frame *frame = &lane->frames[lane->depth++];

		*frame = frames[i];
		if (frame->shown)
			lane__write_inheritance(lane, frame);
	}
}

/* The child of a fork returns from calls that it never made. */
static void inherit_frames(struct event_lane *lane, const struct event_lane *parent)
{
	lane->owner = parent->owner;
	lane__inherit(lane, parent->frames, parent->depth);
}

static struct agent_thread *thread__new(uint32_t tid, struct agent_thread *parent)
{
	struct agent_thread *thread = reuse_or_allocate();

	if (!thread)
		return NULL;

	struct calls_events origin = { .thread = board->threads++,
				       .pid = SYSCALL(getpid),
				       .tid = tid };

	thread->epoch = process->epoch;
	thread->lender = parent && parent->epoch == process->epoch ? parent : NULL;
	thread->trusted_epoch = thread->lender ? UNTRUSTED : thread->epoch;
	array__for_each(lane, thread->lanes) {
		*lane = (struct event_lane){ .frames = lane->frames,
					     .capacity = lane->capacity,
					     .outermost = settings.outermost,
					     .origin = origin };
		if (parent)
			inherit_frames(lane, &parent->lanes[origin.lane]);
		origin.lane++;
	}
	return thread;
}

/* The recorder would take a thread that it cannot find for ended, and give its chunk away. */
static void check_pid_namespace(void)
{
	char name[sizeof(settings.pid_namespace)] = "";

	system__read_link(PID_NAMESPACE_LINK, name, sizeof(name));
	if (*name && !string__equal(name, settings.pid_namespace))
		board->has_foreign_tids = true;
}

/* The state of the running thread, which may be new, or a child, or a parent that is back. */
static struct agent_thread *identify(void)
{
	static uint32_t latest_epoch;
	EXCLUSIVE();
	uint32_t tid = SYSCALL(gettid);
	struct agent_thread *thread = thread__current;

	if (!process->epoch) {
		process->epoch = ++latest_epoch;
		check_pid_namespace();
	}
	if (thread && thread->epoch == process->epoch) {
		struct agent_thread *lender = thread->lender;

		if (thread->lanes->origin.tid == tid)
			return thread;
		if (lender && lender->lanes->origin.tid == tid) {
			thread->lender = NULL;
			return thread__current = lender;
		}
	}
	return thread__current = thread__new(tid, thread);
}

/* A signal handler that jumps out never lets the hook that it interrupted release its lane. */
static void free_abandoned_lanes(struct agent_thread *thread, uintptr_t stack)
{
	stack_t alternate = alternate_stack();

	for (int i = CALLS_LANES - 1; i >= 0; i--) {
		struct event_lane *lane = &thread->lanes[i];

		if (!lane->owner || !is_left_behind(lane->owner, stack + 1, &alternate))
			continue;
		if (i + 1 < CALLS_LANES)
			lane__unwind(lane + 1, 0);
		lane->owner = 0;
	}
}

RARE struct event_lane *lane__acquire_slowly(uintptr_t stack)
{
	UNINTERRUPTED();
	struct agent_thread *thread = thread__current;

	if (!thread || thread->trusted_epoch != process->epoch)
		thread = identify();
	if (!thread)
		return NULL;
	free_abandoned_lanes(thread, stack);
	array__for_each(lane, thread->lanes) {
		if (lane > thread->lanes)
			lane->outermost = lane__scope(lane - 1);
		if (!lane->owner) {
			lane->owner = stack;
			return lane;
		}
	}
	return NULL;
}

void thread__lend(void)
{
	thread__current->trusted_epoch = UNTRUSTED;
}

void thread__reclaim(void)
{
	if (!thread__current->lender)
		thread__current->trusted_epoch = thread__current->epoch;
}
