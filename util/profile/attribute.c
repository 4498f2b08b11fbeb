#include "util/profile/attribute.h"

#include <inttypes.h>

#include "util/profile/sample-context.h"
#include "util/profile/selection.h"

static bool has_cpu(UNUSED const struct attribute *attribute, const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CPU;
}

static bool read_cpu(struct sample_context *context, struct attribute_value *value)
{
	value->number = context->record->cpu;
	return context->record->cpu != RECORD_UNKNOWN;
}

static void format_cpu(int64_t cpu, struct strbuf *out)
{
	strbuf__printf(out, "%03" PRId64, cpu);
}

static bool read_time(struct sample_context *context, struct attribute_value *value)
{
	uint64_t quantum = selection__quantum(context->selection);

	value->number = (int64_t)(context->time - context->time % quantum);
	return context->record->time;
}

static void format_time(int64_t time, struct strbuf *out)
{
	strbuf__printf(out, "%" PRIu64 ".%06" PRIu64, (uint64_t)time / NSEC_PER_SEC,
		       (uint64_t)time % NSEC_PER_SEC / NSEC_PER_USEC);
}

static bool is_tracepoint(UNUSED const struct attribute *attribute,
			  const struct recorded_event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT;
}

static bool read_trace(struct sample_context *context, struct attribute_value *value)
{
	value->text = sample_context__trace(context);
	return value->text;
}

/* A span's own sample counts as within it. */
static bool read_span(struct sample_context *context, struct attribute_value *value)
{
	const struct record *record = context->record;
	const struct indexed_span *span = span_index__find(&context->spans, record->tid,
							   record->time);

	value->text = recorded_event__span_name(&context->header->events.items[record->event]) ?:
			      span ? span->name :
				     NULL;
	return value->text;
}

static bool read_span_arguments(struct sample_context *context, struct attribute_value *value)
{
	const struct record *record = context->record;
	const struct indexed_span *span = span_index__find(&context->spans, record->tid,
							   record->time);

	if (recorded_event__span_name(&context->header->events.items[record->event]))
		value->text = sample__span_arguments(&record->sample, &context->text);
	else
		value->text = span ? span->arguments : NULL;
	return value->text;
}

#define NO_WAITS "the recording has no waits; make one with 'profiler record --off-cpu'"
#define NO_WAKERS "no wait has a waker; record as root, with --off-cpu"

#define KEY(its_name, its_heading) \
	.key.name = its_name, .key.heading = its_heading, .key.kind = KEY_ATTRIBUTE

static const struct attribute attributes[] = {
	{ KEY("cpu", "CPU"), .usual = true, .applies = has_cpu, .read = read_cpu,
	  .format = format_cpu,
	  .remedy = "the samples do not say which CPU they are from; record with --sample-cpu" },
	{ KEY("trace", "Trace output"), .applies = is_tracepoint, .read = read_trace },
	{ KEY("span", "Span"), .needs_spans = true, .read = read_span,
	  .remedy = "no sample lies in a span; record with --span" },
	{ KEY("arguments", "Arguments"), .needs_spans = true, .read = read_span_arguments,
	  .remedy = "no sample lies in a span; record with --span" },
	{ KEY("time", "Time"), .steps_in_time = true, .read = read_time, .format = format_time,
	  .remedy = "the samples do not say when they were taken; record with -T" },
	{ KEY("state", "State"), .usual = true, .applies = waits__is_stretch,
	  .read = waits__read_state, .remedy = NO_WAITS },
	{ KEY("waker", "Waker"), .applies = waits__is_blocked, .read = waits__read_waker,
	  .remedy = NO_WAKERS },
	{ KEY("waker_thread", "Waker's thread"), .applies = waits__is_blocked,
	  .read = waits__read_waker_thread, .remedy = NO_WAKERS },
	{ KEY("waker_stack", "Waker's stack"), .applies = waits__is_blocked,
	  .read = waits__read_waker_stack, .remedy = NO_WAKERS },
	{ KEY("lock", "Lock"), .applies = waits__is_blocked, .read = waits__read_lock,
	  .remedy =
		  "no thread waited for a futex, or the recording was not made as root with --off-cpu" },
};

const struct attribute *attribute__all(size_t *count)
{
	*count = ARRAY_SIZE(attributes);
	return attributes;
}

const struct attribute *attribute__named(const char *name)
{
	array__for_each(attribute, attributes)
		if (!strcmp(attribute->key.name, name))
			return attribute;
	abort();
}

bool attribute_list__has(const struct attribute_list *list, const struct attribute *attribute)
{
	vec__for_each(each, list)
		if (*each == attribute)
			return true;
	return false;
}

void attribute_list__add(struct attribute_list *list, const struct attribute *attribute)
{
	if (!attribute_list__has(list, attribute))
		vec__push(list, attribute);
}

uint32_t profile__add_values(struct profile *profile, struct attribute_values values)
{
	size_t known = profile->value_sets.items.len;
	uint32_t handle = intern_table__add(&profile->value_sets, values.items,
					    values.len * sizeof(*values.items));

	if (handle == known)
		vec__for_each(value, &values)
			attribute_list__add(&profile->attributes, value->attribute);
	return handle;
}

const struct attribute_value *profile__value(const struct profile *profile,
					     const struct tally_key *tally,
					     const struct attribute *attribute)
{
	struct attribute_values values = profile__values(profile, tally->values);

	vec__for_each(value, &values)
		if (value->attribute == attribute)
			return value;
	return NULL;
}

void attribute_value__format(const struct attribute_value *value, struct strbuf *out)
{
	if (!value || value->text)
		strbuf__puts(out, value ? value->text : "N/A");
	else if (value->attribute->format)
		value->attribute->format(value->number, out);
	else
		strbuf__printf(out, "%" PRId64, value->number);
}
