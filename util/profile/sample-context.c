#include "util/profile/sample-context.h"

#include "util/base/text.h"
#include "util/data/header.h"
#include "util/profile/profile.h"

static const char *find_kernel_function(void *data, uint64_t *address)
{
	struct sample_context *context = data;
	const struct map *map = machine__find_map(context->machine, context->thread,
						  PERF_RECORD_MISC_KERNEL, *address);

	if (!map)
		return NULL;

	uint64_t in_dso = dso__address(map->dso, map__offset(map, *address, context->record->time));
	const struct symbol *symbol = dso__find_symbol(map->dso, in_dso);

	if (!symbol)
		return NULL;
	*address -= in_dso - symbol->start;
	return symbol->name;
}

static void load_trace_formats(struct sample_context *context)
{
	const struct header *header = context->header;
	struct error *error = trace_formats__new(header->tracing_data, header->tracing_data_size,
						 &context->trace_formats);

	context->tried_trace_formats = true;
	if (error)
		feedback__warn_of(context->profile->feedback,
				  error__wrap(error, "cannot decode tracepoints"));
	else
		trace_formats__set_finder(context->trace_formats, find_kernel_function, context);
}

/* The sample's event, if it is a tracepoint that can be decoded. */
static const struct perf_event_attr *tracepoint_of(struct sample_context *context)
{
	const struct record *record = context->record;
	const struct perf_event_attr *attr = &context->header->events.items[record->event].attr;

	if (attr->type != PERF_TYPE_TRACEPOINT || !record->sample.raw)
		return NULL;
	if (!context->tried_trace_formats)
		load_trace_formats(context);
	return context->trace_formats ? attr : NULL;
}

const char *sample_context__trace(struct sample_context *context)
{
	const struct perf_event_attr *attr = tracepoint_of(context);
	const struct sample *sample = &context->record->sample;

	if (!attr)
		return NULL;
	strbuf__clear(&context->text);
	trace_formats__print(context->trace_formats, attr->config, sample->raw, sample->raw_size,
			     &context->text);
	return text__printable(&context->printable_text, strbuf__text(&context->text));
}

bool sample_context__field(struct sample_context *context, const char *name,
			   struct trace_value *value)
{
	const struct perf_event_attr *attr = tracepoint_of(context);
	const struct sample *sample = &context->record->sample;

	return attr && trace_formats__read_field(context->trace_formats, attr->config, sample->raw,
						 sample->raw_size, name, value);
}

const struct map *sample_context__map_in_any_mode(const struct sample_context *context,
						  uint64_t address, uint8_t *cpumode)
{
	const struct map *map = machine__find_map(context->machine, context->thread,
						  PERF_RECORD_MISC_USER, address);
	const struct map *kernels = map ? NULL :
					  machine__find_map(context->machine, context->thread,
							    PERF_RECORD_MISC_KERNEL, address);

	if (cpumode)
		*cpumode = kernels || address >> 63 ? PERF_RECORD_MISC_KERNEL :
						      PERF_RECORD_MISC_USER;
	return map ?: kernels;
}

void sample_context__deinit(struct sample_context *context)
{
	variable_index__deinit(&context->variables);
	span_index__deinit(&context->spans);
	machine__free(context->machine);
	wait_names__deinit(&context->waits);
	trace_formats__free(context->trace_formats);
	strbuf__deinit(&context->text);
	strbuf__deinit(&context->printable_text);
}
