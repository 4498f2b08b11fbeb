#include "util/data/prologue-writer.h"

#include "util/data/features.h"

void tool_record__write(struct strbuf *out, uint32_t type, const struct strbuf *body)
{
	struct perf_event_header header = { .type = type };
	size_t size = roundup(sizeof(header) + body->len, sizeof(uint64_t));

	if (size > UINT16_MAX)
		return;
	header.size = size;
	strbuf__add(out, &header, sizeof(header));
	strbuf__add(out, body->items, body->len);
	strbuf__repeat(out, 0, size - sizeof(header) - body->len);
}

/* With some 300 events, the feature that names them all no longer fits a record. */
static void put_event_name(const struct recorded_event *event, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf body = { 0 };

	if (!event->ids.len)
		return;
	strbuf__add_u64(&body, UPDATE_OF_NAME);
	strbuf__add_u64(&body, event->ids.items[0]);
	strbuf__add(&body, event->name, strlen(event->name) + 1);
	tool_record__write(out, TYPE_EVENT_UPDATE, &body);
}

static struct error *put_pipe_events(const struct header *header, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf body = { 0 };

	vec__for_each(event, &header->events) {
		size_t before = out->len;

		strbuf__clear(&body);
		event_attr__write(&event->attr, &body);
		strbuf__add(&body, event->ids.items, event->ids.len * sizeof(uint64_t));
		tool_record__write(out, TYPE_ATTR, &body);
		if (out->len == before)
			return error__new(
				"%s is open on %zu threads and CPUs, too many for a pipe; "
				"record to a file",
				event->name, event->ids.len);
		put_event_name(event, out);
	}
	return NULL;
}

void pipe_feature__write(uint64_t id, const struct header *header, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf body = { 0 };

	strbuf__add_u64(&body, id);
	feature__write(id, header, &body);
	if (body.len > sizeof(id))
		tool_record__write(out, TYPE_FEATURE, &body);
}

struct error *pipe_prologue__write(const struct header *header, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf body = { 0 };
	size_t tracing_size = roundup(header->tracing_data_size, sizeof(uint64_t));

	strbuf__add_u64(out, FILE_MAGIC);
	strbuf__add_u64(out, PIPE_HEADER_SIZE);
	TRY(put_pipe_events(header, out));
	for (uint64_t id = FEATURE_HOSTNAME; id < FEATURE_BITS; id++)
		pipe_feature__write(id, header, out);
	if (tracing_size) {
		strbuf__add_u32(&body, tracing_size);
		tool_record__write(out, TYPE_TRACING_DATA, &body);
		feature__write(FEATURE_TRACING_DATA, header, out);
		strbuf__repeat(out, 0, tracing_size - header->tracing_data_size);
	}
	feature__write(FEATURE_BUILD_ID, header, out);
	return NULL;
}

static void put_preamble(const struct header *header, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf body = { 0 };

	strbuf__add_u64(out, PREAMBLE_MAGIC);
	strbuf__add_u64(out, PREAMBLE_VERSION);
	for (uint64_t id = 0; id < FEATURE_BITS; id++) {
		strbuf__clear(&body);
		feature__write(id, header, &body);
		if (!body.len)
			continue;
		strbuf__add_u64(out, id);
		strbuf__add_u64(out, body.len);
		strbuf__add(out, body.items, body.len);
	}
	strbuf__repeat(out, 0, -out->len % sizeof(uint64_t));
}

void file_prologue__write(const struct header *header, struct file_header *layout,
			  struct strbuf *out)
{
	struct file_section ids = { sizeof(*layout), 0 };

	*layout = (struct file_header){ .magic = FILE_MAGIC,
					.size = sizeof(*layout),
					.attr_size = WRITTEN_ATTR_SIZE + sizeof(ids) };
	strbuf__repeat(out, 0, sizeof(*layout));
	vec__for_each(event, &header->events)
		strbuf__add(out, event->ids.items, event->ids.len * sizeof(uint64_t));
	layout->attrs = (struct file_section){ out->len, header->events.len * layout->attr_size };
	vec__for_each(event, &header->events) {
		ids.offset += ids.size;
		ids.size = event->ids.len * sizeof(uint64_t);
		event_attr__write(&event->attr, out);
		strbuf__add(out, &ids, sizeof(ids));
	}
	put_preamble(header, out);
	layout->data.offset = out->len;
	memcpy(out->items, layout, sizeof(*layout));
}
