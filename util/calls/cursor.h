/* Reads one thread's events in order, holding one block of each lane at a time. */
#pragma once

#include "util/calls/trace.h"

struct call_event {
	enum call_event_kind kind; /* never CALL_CLOCK */
	uint32_t function; /* one that exists, unless this is a pause */
	uint64_t time;
	uint64_t pause;
	const uint8_t *values; /* whole, and there until the cursor moves on */
	uint32_t size; /* with the header */
};

struct lane_position {
	const struct event_block *block, *end;
	uint32_t offset;
	uint64_t clock;
};

struct lane_cursor {
	struct lane_position position;
	const struct event_block *loaded;
	struct strbuf bytes;
	bool has_head;
	struct call_event head; /* the event at @position */
};

struct event_cursor {
	const struct trace *trace;
	struct lane_cursor lanes[CALLS_LANES];
	uint32_t lane_count;
	struct lane_cursor *current;
	bool met_damage; /* the rest of that block was skipped */
};

void event_cursor__init(struct event_cursor *cursor, const struct trace *trace,
			const struct traced_thread *thread);
void event_cursor__deinit(struct event_cursor *cursor);

/* Moves @cursor to where @other, a cursor of the same thread, is. */
void event_cursor__join(struct event_cursor *cursor, const struct event_cursor *other);

/* The next event, or NULL at the end. */
struct error *event_cursor__peek(struct event_cursor *cursor, const struct call_event **event);

/* Moves past the event that was just peeked at. */
static inline void event_cursor__skip(struct event_cursor *cursor)
{
	cursor->current->position.offset += cursor->current->head.size;
	cursor->current->has_head = false;
}
