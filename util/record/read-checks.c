/*
 * The stage that empties the strings of util/event/read-checks.h. They hold whatever lies after a
 * number in the program's memory, which nobody has asked to record.
 */
#include "util/event/trace-format.h"
#include "util/record/stage.h"

struct check_eraser {
	struct trace_formats *formats;
	struct strbuf raw;
};

static bool wanted(const struct sampling *sampling)
{
	return evlist__has_tracepoints(&sampling->events);
}

static struct error *start(struct stage *stage)
{
	const struct header *header = stage->context->header;
	struct check_eraser *eraser = stage->state;

	return trace_formats__new(header->tracing_data, header->tracing_data_size,
				  &eraser->formats);
}

static void take(struct stage *stage, struct record *record)
{
	const struct evlist *events = &stage->context->sampling->events;
	struct check_eraser *eraser = stage->state;
	struct sample *sample = &record->sample;

	if (record->kind == RECORD_SAMPLE && record->event < events->events.len) {
		const struct perf_event_attr *attr = &events->events.items[record->event].attr;

		if (attr->type == PERF_TYPE_TRACEPOINT &&
		    trace_formats__erase_checks(eraser->formats, attr->config, sample->raw,
						sample->raw_size, &eraser->raw))
			sample->raw = eraser->raw.items;
	}
	stage__pass(stage, record);
}

static void deinit(struct stage *stage)
{
	struct check_eraser *eraser = stage->state;

	trace_formats__free(eraser->formats);
	strbuf__deinit(&eraser->raw);
}

const struct stage_type read_checks_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct check_eraser),
	.start = start,
	.take = take,
	.deinit = deinit,
};
