#include "util/calls/cursor.h"

void event_cursor__init(struct event_cursor *cursor, const struct trace *trace,
			const struct traced_thread *thread)
{
	*cursor = (struct event_cursor){ .trace = trace };
	for (const struct event_block *block = thread->blocks; block < thread->blocks_end;
	     block++) {
		if (block == thread->blocks || block->lane != block[-1].lane)
			cursor->lanes[cursor->lane_count++].position.block = block;
		cursor->lanes[cursor->lane_count - 1].position.end = block + 1;
	}
}

void event_cursor__deinit(struct event_cursor *cursor)
{
	array__for_each(lane, cursor->lanes)
		strbuf__deinit(&lane->bytes);
}

void event_cursor__join(struct event_cursor *cursor, const struct event_cursor *other)
{
	cursor->trace = other->trace;
	cursor->lane_count = other->lane_count;
	for (uint32_t i = 0; i < other->lane_count; i++) {
		cursor->lanes[i].position = other->lanes[i].position;
		cursor->lanes[i].has_head = false;
	}
}

/* The size of the values of @event, or more than @available if they are not all there. */
static size_t size_of_values(const struct trace *trace, const struct call_event *event,
			     size_t available)
{
	if (event->kind == CALL_CLOCK)
		return 0;
	if (event->kind == CALL_PAUSE)
		return sizeof(event->pause);
	if (event->kind > CALL_PAUSE || event->function >= trace->functions.len)
		return SIZE_MAX;

	const struct traced_function *function = &trace->functions.items[event->function];
	size_t size = 0;

	if (event->kind == CALL_RETURN && function->result)
		return value__size(function->result, event->values, available);
	if (event->kind == CALL_ENTER)
		for (uint32_t i = 0; i < function->argument_count && size <= available; i++)
			size += value__size(function->arguments[i], event->values + size,
					    available - size);
	return size;
}

static bool decode(const struct trace *trace, struct lane_cursor *lane)
{
	const uint8_t *bytes = (const uint8_t *)lane->bytes.items + lane->position.offset;
	size_t available = lane->position.block->size - lane->position.offset;
	struct call_event *event = &lane->head;
	struct call_event_header header;

	if (available < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	available -= sizeof(header);
	event->kind = header.code % (1 << CALL_KIND_BITS);
	event->function = header.code >> CALL_KIND_BITS;
	event->time = lane->position.clock | header.time;
	event->values = bytes + sizeof(header);

	size_t size = size_of_values(trace, event, available);

	if (size > available)
		return false;
	event->size = sizeof(header) + size;
	if (event->kind == CALL_PAUSE)
		memcpy(&event->pause, event->values, sizeof(event->pause));
	return true;
}

static struct error *find_head(struct event_cursor *cursor, struct lane_cursor *lane)
{
	struct lane_position *position = &lane->position;

	while (!lane->has_head && position->block != position->end) {
		const struct event_block *block = position->block;

		if (position->offset == block->size) {
			position->block++;
			position->offset = 0;
		} else if (lane->loaded != block) {
			vec__reserve(&lane->bytes, block->size);
			TRY(trace__read(cursor->trace, block->offset, lane->bytes.items,
					block->size));
			lane->loaded = block;
		} else if (!decode(cursor->trace, lane)) {
			cursor->met_damage = true;
			position->offset = block->size;
		} else if (lane->head.kind == CALL_CLOCK) {
			position->clock = (uint64_t)lane->head.function << 32;
			position->offset += lane->head.size;
		} else {
			lane->has_head = true;
		}
	}
	return NULL;
}

struct error *event_cursor__peek(struct event_cursor *cursor, const struct call_event **event)
{
	*event = NULL;
	for (struct lane_cursor *lane = cursor->lanes; lane < cursor->lanes + cursor->lane_count;
	     lane++) {
		TRY(find_head(cursor, lane));
		if (lane->has_head && (!*event || lane->head.time < (*event)->time)) {
			*event = &lane->head;
			cursor->current = lane;
		}
	}
	return NULL;
}
