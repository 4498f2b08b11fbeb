#include "util/profile/attribute.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/data/data-source.h"
#include "util/profile/batch.h"
#include "util/profile/hardware-attributes.h"
#include "util/profile/sample-context.h"
#include "util/profile/selection.h"
#include "util/symbol/kinds.h"

static bool read_cpu(struct sample_context *context, struct attribute_value *value)
{
	value->number = context->record->cpu;
	return context->record->cpu != RECORD_UNKNOWN;
}

static void format_cpu(int64_t cpu, struct strbuf *out)
{
	strbuf__printf(out, "%03" PRId64, cpu);
}

static bool read_cgroup(struct sample_context *context, struct attribute_value *value)
{
	const char *path = machine__cgroup(context->machine, context->record->sample.cgroup);

	value->text = path ? text__printable(&context->printable_text, path) : NULL;
	return path;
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

static bool read_sampled_frame(struct sample_context *context, struct attribute_value *value)
{
	if (context->depth)
		value->number = profile__frame(context->profile, &context->frames[0]);
	return context->depth;
}

/* Naming the frame may add to the profile's names, but changes nothing that they hold. */
static void format_symbol_offset(const struct sort_subject *subject, struct strbuf *out)
{
	struct profile *profile = (struct profile *)subject->profile;
	const struct attribute_value *value = profile__value(profile, &subject->tally,
							     attribute__named("symoff"));

	if (!value) {
		attribute_value__format(NULL, out);
		return;
	}

	uint32_t site = profile__naming(profile, 0)->frames.items[value->number].sites[0];
	const struct frame *frame = &profile->frames.items[value->number];
	const struct function *function = profile__function(profile,
							    profile__site(profile, site)->function);
	const struct symbol *symbol = function->mangled ?
					      profile__symbol_at(profile, frame, function) :
					      NULL;
	struct dso *dso = profile__dso(profile, frame->dso);

	/* An offset counts from the part of the function that it is in, so that part is named. */
	if (symbol && !dso__traits(dso)->is_source)
		strbuf__printf(out, "[%c] %s+0x%" PRIx64, function->level,
			       profile__keep(profile, dso__demangle(dso, symbol->name)),
			       dso__address(dso, frame->offset) - symbol->start);
	else
		strbuf__printf(out, "[%c] %s", function->level, function->name);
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

#define OF_BRANCH(part)                                                                       \
	.sample_type = PERF_SAMPLE_BRANCH_STACK, .read = read_branch_part, .variant = (part), \
	.remedy = NO_BRANCHES
#define OF_ADDRESS(reader)                                                            \
	.sample_type = PERF_SAMPLE_ADDR, .read = (reader), .basis = address_and_mode, \
	.remedy = NO_DATA_ADDRESSES
#define OF_ACCESS(aspect)                                                                         \
	.sample_type = PERF_SAMPLE_DATA_SRC, .read = read_access_aspect, .basis = data_source_of, \
	.variant = (aspect)
#define OF_SAMPLE(type, field) .sample_type = (type), .read = read_sample_field, .variant = (field)

static const struct attribute attributes[] = {
	{ KEY("cpu", "CPU"), .usual = true, .sample_type = PERF_SAMPLE_CPU, .read = read_cpu,
	  .format = format_cpu,
	  .remedy = "the samples do not say which CPU they are from; record with --sample-cpu" },
	{ KEY("cgroup", "Cgroup"), .usual = true, .sample_type = PERF_SAMPLE_CGROUP,
	  .read = read_cgroup,
	  .remedy =
		  "the samples do not say which cgroup they are from; record with --all-cgroups" },
	{ KEY("symoff", "Symbol Offset"), .key.format = format_symbol_offset, .adds_names = true,
	  .read = read_sampled_frame },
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

	{ KEY("dso_from", "Source Shared Object"), OF_BRANCH(BRANCH_FROM), .shown_as = "dso" },
	{ KEY("dso_to", "Target Shared Object"), OF_BRANCH(BRANCH_TO), .shown_as = "dso" },
	{ KEY("symbol_from", "Source Symbol"), OF_BRANCH(BRANCH_FROM), .shown_as = "symbol" },
	{ KEY("symbol_to", "Target Symbol"), OF_BRANCH(BRANCH_TO), .shown_as = "symbol",
	  .usual = true },
	{ KEY("srcline_from", "From Source:Line"), OF_BRANCH(BRANCH_FROM), .shown_as = "srcline" },
	{ KEY("srcline_to", "To Source:Line"), OF_BRANCH(BRANCH_TO), .shown_as = "srcline" },
	{ KEY("mispredict", "Branch Mispredicted"), OF_BRANCH(BRANCH_MISPREDICTED), .usual = true },
	{ KEY("cycles", "Basic Block Cycles"), OF_BRANCH(BRANCH_CYCLES),
	  .format = format_branch_cycles },
	{ KEY("in_tx", "Branch in transaction"), OF_BRANCH(BRANCH_IN_TRANSACTION) },
	{ KEY("abort", "Transaction abort"), OF_BRANCH(BRANCH_ABORTED) },

	{ KEY("symbol_daddr", "Data Symbol"), OF_ADDRESS(read_data_symbol), .variant = 1 },
	{ KEY("dso_daddr", "Data Object"), OF_ADDRESS(read_data_object) },
	{ KEY("dcacheline", "Data Cacheline"), OF_ADDRESS(read_data_symbol),
	  .variant = CACHE_LINE_SIZE },
	{ KEY("doffset", "Offset"), OF_ADDRESS(read_sample_field), .variant = SAMPLE_LINE_OFFSET,
	  .format = format_hexadecimal },
	{ KEY("mem", "Memory access"), OF_ACCESS(ACCESS_LEVEL), .usual = true,
	  .remedy = NO_DATA_SOURCES },
	{ KEY("op", "Operation"), OF_ACCESS(ACCESS_OPERATION), .usual = true },
	{ KEY("snoop", "Snoop"), OF_ACCESS(ACCESS_SNOOP), .usual = true },
	{ KEY("tlb", "TLB access"), OF_ACCESS(ACCESS_TLB) },
	{ KEY("locked", "Locked"), OF_ACCESS(ACCESS_LOCK) },
	{ KEY("blocked", "Blocked"), OF_ACCESS(ACCESS_BLOCK) },
	{ KEY("local_weight", "Local Weight"), OF_SAMPLE(PERF_SAMPLE_WEIGHT_TYPE, SAMPLE_WEIGHT) },
	{ KEY("local_ins_lat", "Local INSTR Latency"),
	  OF_SAMPLE(PERF_SAMPLE_WEIGHT_TYPE, SAMPLE_INSTRUCTION_LATENCY) },
	{ KEY("local_p_stage_cyc", "Local Retire Latency"),
	  OF_SAMPLE(PERF_SAMPLE_WEIGHT_TYPE, SAMPLE_PIPELINE_CYCLES) },
	{ KEY("phys_daddr", "Data Physical Address"),
	  OF_SAMPLE(PERF_SAMPLE_PHYS_ADDR, SAMPLE_PHYSICAL_ADDRESS), .format = format_hexadecimal },
	{ KEY("data_page_size", "Data Page Size"),
	  OF_SAMPLE(PERF_SAMPLE_DATA_PAGE_SIZE, SAMPLE_DATA_PAGE_SIZE),
	  .format = format_page_size },
	{ KEY("code_page_size", "Code Page Size"),
	  OF_SAMPLE(PERF_SAMPLE_CODE_PAGE_SIZE, SAMPLE_CODE_PAGE_SIZE),
	  .format = format_page_size },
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
