#include "util/calls/agent/events.h"

#include <sys/prctl.h>

#include "util/calls/agent/capture.h"

enum {
	HEADER_SIZE = sizeof(struct call_event_header),
	/* For the largest event, with a clock and a pause before it. */
	ROOM_NEEDED = 3 * HEADER_SIZE + sizeof(uint64_t) + LARGEST_CAPTURE,
	PREFETCH_DISTANCE = 512,
};

#define NO_CLOCK UINT32_MAX

static uint32_t used(const struct chunk *chunk)
{
	return atomic_load_explicit(&chunk->used, memory_order_relaxed);
}

static bool has_room(const struct event_lane *lane)
{
	return likely(lane->chunk) && likely(used(lane->chunk) <= CHUNK_CAPACITY - ROOM_NEEDED);
}

/* Completes the event at the end of @chunk, whose values are in place and take @size bytes. */
static void publish(struct chunk *chunk, enum call_event_kind kind, uint32_t operand, uint64_t time,
		    size_t size)
{
	struct call_event_header header = { operand << CALL_KIND_BITS | kind, time };
	uint32_t offset = used(chunk);

	/* The recorder read this memory last, from another CPU. */
	__builtin_prefetch(chunk->events + offset + PREFETCH_DISTANCE, 1);
	__builtin_memcpy(chunk->events + offset, &header, sizeof(header));
	atomic_store_explicit(&chunk->used, offset + HEADER_SIZE + size, memory_order_release);
}

static bool replace_chunk(struct event_lane *lane)
{
	UNINTERRUPTED();

	if (lane->chunk)
		link__mark(lane->chunk, CHUNK_FULL);
	lane->chunk = link__claim();
	if (!lane->chunk)
		return false;
	SYSCALL(prctl, PR_GET_NAME, lane->origin.comm);
	lane->origin.time = system__now();
	lane->origin.sequence++;
	lane->clock = NO_CLOCK;
	lane->chunk->origin = lane->origin;
	lane->chunk->used = 0;
	link__mark(lane->chunk, CHUNK_FILLING);
	return true;
}

RARE void lane__note_name(struct event_lane *lane)
{
	if (lane->chunk)
		SYSCALL(prctl, PR_GET_NAME, lane->chunk->origin.comm);
}

/* Makes room, and writes what must come before the next event. */
static RARE bool catch_up(struct event_lane *lane)
{
	lane->era++;
	if (!has_room(lane) && (link__is_down || !replace_chunk(lane)))
		return false;

	struct chunk *chunk = lane->chunk;
	uint64_t stalled = atomic_exchange(&system__stalled, 0), now = system__now();

	if (lane->clock != now >> 32) {
		publish(chunk, CALL_CLOCK, now >> 32, now, 0);
		lane->clock = now >> 32;
	}
	if (stalled) {
		__builtin_memcpy(chunk->events + used(chunk) + HEADER_SIZE, &stalled,
				 sizeof(stalled));
		publish(chunk, CALL_PAUSE, 0, now, sizeof(stalled));
	}
	return true;
}

/* An event that is written but for its header. */
struct draft {
	uint64_t time; /* 0 if the event is lost */
	size_t size;
};

static bool may_follow_directly(const struct event_lane *lane, uint64_t time)
{
	return likely(time >> 32 == lane->clock) && likely(!system__stalled);
}

/*
 * Reading values may itself stall, and then the pause must come first, so this can take a few
 * tries.
 */
static OUT_OF_LINE struct draft prepare_values(struct event_lane *lane,
					       const struct call_frame *frame,
					       const struct registers *registers,
					       const struct fetch *fetches, size_t count)
{
	do {
		if (unlikely(!has_room(lane)))
			continue;

		size_t size = capture(lane->chunk->events + used(lane->chunk) + HEADER_SIZE,
				      fetches, count, frame, registers);
		uint64_t time = system__now();

		if (likely(may_follow_directly(lane, time)))
			return (struct draft){ time, size };
	} while (catch_up(lane));
	link__count_loss();
	return (struct draft){ 0 };
}

/* The usual event has no values, and is kept clear of all that they need. */
static struct draft prepare(struct event_lane *lane, const struct call_frame *frame,
			    const struct registers *registers, const struct fetch *fetches,
			    size_t count)
{
	if (likely(!count) && likely(has_room(lane))) {
		uint64_t time = system__now();

		if (likely(may_follow_directly(lane, time)))
			return (struct draft){ time, 0 };
	}
	return prepare_values(lane, frame, registers, fetches, count);
}

void lane__write_entry(struct event_lane *lane, struct call_frame *frame,
		       const struct registers *registers)
{
	const struct call_plan *plan = frame->function->plan;
	struct draft draft = prepare(lane, frame, registers, plan->fetches, plan->argument_fetches);

	if (unlikely(!draft.time))
		return;
	frame->entered = draft.time;
	frame->offset = used(lane->chunk);
	frame->era = lane->era;
	/* If a signal handler jumps out from here, readers cope with an exit that has no entry. */
	system__signal_fence();
	frame->shown = true;
	system__signal_fence();
	publish(lane->chunk, CALL_ENTER, plan->function, draft.time, draft.size);
}

void lane__write_inheritance(struct event_lane *lane, struct call_frame *frame)
{
	struct draft draft = prepare(lane, frame, NULL, NULL, 0);

	frame->entered = 0;
	frame->shown = draft.time;
	if (frame->shown)
		publish(lane->chunk, CALL_INHERIT, frame->function->plan->function, draft.time, 0);
}

void lane__write_exit(struct event_lane *lane, const struct call_frame *frame,
		      const struct registers *registers)
{
	const struct call_plan *plan = frame->function->plan;
	struct draft draft = prepare(lane, frame, registers, plan->fetches + plan->argument_fetches,
				     registers ? plan->result_fetches : 0);

	if (unlikely(!draft.time))
		return;
	/* Readers apply the threshold too, to the few calls that are out of reach by now. */
	if (unlikely(draft.time - frame->entered < settings.threshold) && frame->era == lane->era)
		atomic_store_explicit(&lane->chunk->used, frame->offset, memory_order_relaxed);
	else
		publish(lane->chunk, registers ? CALL_RETURN : CALL_UNWIND, plan->function,
			draft.time, draft.size);
}
