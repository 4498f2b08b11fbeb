/* The stage that makes samples of spans. See span-definition.h. */
#include "arch/registers.h"
#include "util/base/clock.h"
#include "util/record/span-arguments.h"
#include "util/record/span-pairer.h"
#include "util/record/stage.h"

/* A probe's data starts with the fields that all tracepoints have, and its address. */
enum { FIELDS_OFFSET = sizeof(uint64_t) + sizeof(unsigned long) };

struct span_kind {
	struct span_pairer pairer;
	struct stage *stage;
	uint32_t first_input; /* the definition's events follow in order */
	uint32_t event; /* of its samples */
};

/*
 * A ring tells of a loss only ahead of its own next record, and by then the thread may have ended
 * another span on another CPU. So we also ask the events what they have lost, once for each batch.
 */
struct loss_watch {
	uint64_t lost, asked_at;
	struct u64_entries ahead; /* from when to when there were losses, past the current record */
	uint64_t blind_until; /* a span that began by then may have missed its end */
};

struct span_stage {
	struct loss_watch losses;
	VEC(struct span_kind) kinds;
	struct trace_formats *formats;
	uint64_t time; /* of the latest record */
	struct u64_vec extras;
	struct strbuf text;
};

void span_definitions__deinit(struct span_definitions *definitions)
{
	vec__for_each(definition, definitions) {
		vec__for_each(event, &definition->events) {
			free(event->spec);
			free(event->filter);
		}
		vec__free(&definition->events);
		vec__free(&definition->return_sites);
		free(definition->name);
	}
	vec__free(definitions);
}

static bool wanted(const struct sampling *sampling)
{
	return sampling->spans.len;
}

static void add_arguments(const struct span_kind *kind, const struct open_span *start,
			  struct sample *sample)
{
	struct span_stage *spans = kind->stage->state;
	uint64_t config =
		sampling__input(kind->stage->context->sampling, start->input)->attr.config;

	strbuf__clear(&spans->text);
	if (kind->pairer.definition->events.items[start->input - kind->first_input].has_fields)
		span_arguments__format(spans->formats, config, start->raw.items, start->raw.len,
				       &spans->text);
	else
		trace_formats__print(spans->formats, config, start->raw.items, start->raw.len,
				     &spans->text);
	if (spans->text.len)
		sample__add_extra(sample, &spans->extras, EXTRA_SPAN_ARGUMENTS, spans->text.items,
				  spans->text.len);
}

static void add_raw_data(struct span_stage *spans, const struct open_span *start,
			 const struct record *end, struct sample *sample)
{
	sample__add_number(sample, &spans->extras, EXTRA_SPAN_ABI,
			   start ? start->abi : end->sample.user_regs_abi);
	if (start) {
		sample__add_number(sample, &spans->extras, EXTRA_SPAN_START_TIME, start->time);
		sample__add_extra(sample, &spans->extras, EXTRA_SPAN_RAW_START, start->raw.items,
				  start->raw.len);
	}
	if (end) {
		sample->raw = end->sample.raw;
		sample->raw_size = end->sample.raw_size;
	}
}

static void pass_sample(const struct span_kind *kind, const struct open_span *start,
			const struct record *end, enum span_ending ending)
{
	struct span_stage *spans = kind->stage->state;
	struct record span = {
		.kind = RECORD_SAMPLE,
		.event = kind->event,
		.time = end ? end->time : spans->time,
		.pid = end ? end->pid : start->pid,
		.tid = end ? end->tid : start->tid,
		.cpu = end ? end->cpu : RECORD_UNKNOWN,
		.cpumode = start ? start->cpumode : end->cpumode,
		.sample.ip = start ? start->ip : end->sample.ip,
	};

	if (start && end)
		span.sample.period = MAX(end->time, start->time + 1) - start->time;
	if (kind->pairer.definition->keeps_raw)
		add_raw_data(spans, start, end, &span.sample);
	else if (start)
		add_arguments(kind, start, &span.sample);
	if (ending != ENDING_USUAL)
		sample__add_number(&span.sample, &spans->extras, EXTRA_SPAN_ENDING, ending);
	if (start && end && start->pieces.len)
		sample__add_extra(&span.sample, &spans->extras, EXTRA_SPAN_PIECES,
				  start->pieces.items,
				  start->pieces.len * sizeof(*start->pieces.items));
	stage__pass(kind->stage, &span);
}

static void pass_span(void *context, const struct open_span *start, const struct record *end,
		      enum span_ending ending)
{
	const struct span_kind *kind = context;
	const struct span_stage *spans = kind->stage->state;

	if (start && end && start->time <= spans->losses.blind_until) {
		pass_sample(kind, start, NULL, ENDING_USUAL);
		pass_sample(kind, NULL, end, ENDING_USUAL);
	} else {
		pass_sample(kind, start, end, ending);
	}
}

static struct error *add_input(struct sampling *sampling, const struct span_event *event,
			       uint32_t *number)
{
	TRY(sampling__add_input(sampling, event->spec, false, number));
	if (event->filter)
		sampling__input(sampling, *number)->filter = mem__strdup(event->filter);
	if (event->with_registers && arch__host()) {
		const struct arch_registers *registers = arch__host()->registers;
		struct perf_event_attr *attr = &sampling__input(sampling, *number)->attr;

		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = UINT64_C(1)
					 << registers->by_number[registers->pc].sample_bit;
	}
	return NULL;
}

static struct error *prepare(struct stage *stage)
{
	struct sampling *sampling = stage->context->sampling;
	struct span_stage *spans = stage->state;
	struct span_kind *kind = vec__extend(&spans->kinds, sampling->spans.len);

	vec__for_each(definition, &sampling->spans) {
		AUTO_FREE char *name = mem__printf(SPAN_EVENT_PREFIX "%s", definition->name);
		uint32_t number;

		kind->pairer = (struct span_pairer){ definition, pass_span, .context = kind };
		kind->stage = stage;
		kind->event = sampling__add_made_up(sampling, MADE_UP_SPAN, name);
		vec__for_each(event, &definition->events) {
			TRY(add_input(sampling, event, &number));
			kind->first_input = kind->first_input ?: number;
		}
		kind++;
	}
	return NULL;
}

static struct error *start(struct stage *stage)
{
	SCOPED(strbuf) struct strbuf data = { 0 };
	struct span_stage *spans = stage->state;

	TRY(tracing_data__collect(&data, &stage->context->sampling->inputs));
	return trace_formats__new(data.items, data.len, &spans->formats);
}

static void collect(struct stage *stage)
{
	struct span_stage *spans = stage->state;
	struct loss_watch *losses = &spans->losses;
	uint64_t before = clock__now(), lost = 0;

	vec__for_each(kind, &spans->kinds)
		for (size_t i = 0; i < kind->pairer.definition->events.len; i++)
			lost += evsel__lost(
				sampling__input(stage->context->sampling, kind->first_input + i));
	if (lost > losses->lost)
		vec__push(&losses->ahead, (struct u64_entry){ losses->asked_at, clock__now() });
	losses->lost = lost;
	losses->asked_at = before;
}

static void loss_watch__advance(struct loss_watch *losses, uint64_t time)
{
	struct u64_entries *ahead = &losses->ahead;

	while (ahead->len && ahead->items->key <= time) {
		losses->blind_until = ahead->items->value;
		memmove(ahead->items, ahead->items + 1, --ahead->len * sizeof(*ahead->items));
	}
}

/* Returns false if @record is of no event of @kind's. */
static bool take_event(struct span_kind *kind, const struct record *record)
{
	const struct span_definition *definition = kind->pairer.definition;
	uint32_t number = record->event - kind->first_input;

	if (number >= definition->events.len)
		return false;

	const struct span_event *event = &definition->events.items[number];
	struct span_fields fields = { .role = event->role };

	if (event->has_fields && record->sample.raw_size >= FIELDS_OFFSET + sizeof(fields))
		memcpy(&fields, (const char *)record->sample.raw + FIELDS_OFFSET, sizeof(fields));
	span_pairer__take(&kind->pairer, record, &fields);
	return true;
}

static void take(struct stage *stage, struct record *record)
{
	struct span_stage *spans = stage->state;

	spans->time = MAX(spans->time, record->time);
	loss_watch__advance(&spans->losses, spans->time);
	vec__for_each(kind, &spans->kinds) {
		if (record->kind == RECORD_SAMPLE && take_event(kind, record))
			return;
		if (record->kind == RECORD_EXIT)
			span_pairer__drop_thread(&kind->pairer, record->tid);
		/* An end and the next start may be among them, and two spans would become one. */
		if (record->kind == RECORD_LOST && !record->lost.tracking)
			span_pairer__drop_all(&kind->pairer);
	}
	stage__pass(stage, record);
}

static void drop_open_spans(struct stage *stage, uint64_t time, UNUSED bool pause_starts)
{
	struct span_stage *spans = stage->state;

	spans->time = MAX(spans->time, time);
	vec__for_each(kind, &spans->kinds)
		span_pairer__drop_all(&kind->pairer);
}

static void flush(struct stage *stage, uint64_t time)
{
	if (stage->context->stopped)
		drop_open_spans(stage, time, true);
}

static void renew(struct stage *stage)
{
	struct span_stage *spans = stage->state;

	vec__for_each(kind, &spans->kinds)
		span_pairer__trim(&kind->pairer);
}

static void deinit(struct stage *stage)
{
	struct span_stage *spans = stage->state;

	vec__for_each(kind, &spans->kinds)
		span_pairer__deinit(&kind->pairer);
	vec__free(&spans->kinds);
	vec__free(&spans->losses.ahead);
	trace_formats__free(spans->formats);
	vec__free(&spans->extras);
	strbuf__deinit(&spans->text);
}

const struct stage_type span_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct span_stage),
	.prepare = prepare,
	.start = start,
	.collect = collect,
	.take = take,
	.pause = drop_open_spans,
	.flush = flush,
	.renew = renew,
	.deinit = deinit,
};
