#include "util/record/pipeline.h"

#include "util/record/kept.h"

static const struct stage_type *const stage_types[] = {
	&kernel_code_stage, &coverage_stage, &wakers_stage,	 &probe_trap_stage,
	&unwinding_stage,   &java_stage,     &heap_stage,	 &python_stage,
	&off_cpu_stage,	    &span_stage,     &read_checks_stage, &cgroup_names_stage,
};

struct injected_record {
	struct kept_record kept;
	uint64_t serial; /* keeps equal times in order */
};

struct pipeline {
	struct pipeline_ends ends;
	VEC(struct stage) stages;
	struct bpf_stubs bpf_stubs;

	VEC(struct injected_record) injected; /* the oldest is last, if @sorted */
	bool sorted;
	uint64_t serial;
};

#define for_each_hook(stage, pipeline, hook)      \
	vec__for_each(stage, &(pipeline)->stages) \
		if ((stage)->type->hook)

struct error *pipeline__new(struct stage_context *context, struct pipeline_ends ends,
			    struct pipeline **result)
{
	AUTO(pipeline) struct pipeline *pipeline = NEW(struct pipeline);

	pipeline->ends = ends;
	context->bpf_stubs = &pipeline->bpf_stubs;
	array__for_each(row, stage_types) {
		const struct stage_type *type = *row;

		if (!type->wanted || type->wanted(context->sampling))
			vec__push(&pipeline->stages,
				  (struct stage){ type, mem__zalloc(1, MAX(type->state_size, 1)),
						  context, pipeline });
	}
	for_each_hook(stage, pipeline, prepare)
		TRY(stage->type->prepare(stage));
	*result = TAKE(pipeline);
	return NULL;
}

void pipeline__free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	for_each_hook(stage, pipeline, deinit)
		stage->type->deinit(stage);
	vec__for_each(stage, &pipeline->stages)
		free(stage->state);
	vec__free(&pipeline->stages);
	bpf_stubs__deinit(&pipeline->bpf_stubs);
	vec__for_each(injected, &pipeline->injected)
		kept_record__deinit(&injected->kept);
	vec__free(&pipeline->injected);
	free(pipeline);
}

struct error *pipeline__start(struct pipeline *pipeline)
{
	for_each_hook(stage, pipeline, start)
		TRY(stage->type->start(stage));
	return NULL;
}

void pipeline__preview(struct pipeline *pipeline, const struct record *mapping)
{
	for_each_hook(stage, pipeline, preview)
		stage->type->preview(stage, mapping);
}

void pipeline__enable(struct pipeline *pipeline)
{
	for_each_hook(stage, pipeline, enable)
		stage->type->enable(stage);
}

void pipeline__collect(struct pipeline *pipeline)
{
	for_each_hook(stage, pipeline, collect)
		stage->type->collect(stage);
}

void pipeline__look_ahead(struct pipeline *pipeline, const struct record *records, size_t count)
{
	for_each_hook(stage, pipeline, look_ahead)
		stage->type->look_ahead(stage, records, count);
}

void pipeline__pause(struct pipeline *pipeline, uint64_t time, bool starts)
{
	for_each_hook(stage, pipeline, pause)
		stage->type->pause(stage, time, starts);
}

void pipeline__flush(struct pipeline *pipeline, uint64_t time)
{
	for_each_hook(stage, pipeline, flush)
		stage->type->flush(stage, time);
}

void pipeline__renew(struct pipeline *pipeline)
{
	for_each_hook(stage, pipeline, renew)
		stage->type->renew(stage);
}

static void pass_from(struct pipeline *pipeline, struct stage *stage, struct record *record)
{
	for (; stage < pipeline->stages.items + pipeline->stages.len; stage++) {
		if (stage->type->take) {
			stage->type->take(stage, record);
			return;
		}
	}
	pipeline->ends.finish(pipeline->ends.owner, record);
}

static void enter_at(struct pipeline *pipeline, struct stage *stage, struct record *record)
{
	if (record->kind != RECORD_SAMPLE)
		pipeline->ends.follow(pipeline->ends.owner, record);
	pass_from(pipeline, stage, record);
}

void stage__pass(struct stage *stage, struct record *record)
{
	pass_from(stage->pipeline, stage + 1, record);
}

void stage__announce(struct stage *stage, struct record *record)
{
	enter_at(stage->pipeline, stage + 1, record);
}

void stage__enter(struct stage *stage, struct record *record)
{
	enter_at(stage->pipeline, stage->pipeline->stages.items, record);
}

void stage__finish(struct stage *stage, struct record *record)
{
	stage->pipeline->ends.finish(stage->pipeline->ends.owner, record);
}

void stage__inject(struct stage *stage, const struct record *record)
{
	struct pipeline *pipeline = stage->pipeline;
	struct injected_record *injected = vec__extend(&pipeline->injected, 1);

	kept_record__set(&injected->kept, record);
	injected->serial = pipeline->serial++;
	pipeline->sorted = false;
}

static int compare_newest_first(const void *first, const void *second)
{
	const struct injected_record *a = first, *b = second;

	return COMPARE(b->kept.record.time, a->kept.record.time) ?: COMPARE(b->serial, a->serial);
}

static void advance_sources(struct pipeline *pipeline, uint64_t time)
{
	for_each_hook(stage, pipeline, advance)
		stage->type->advance(stage, time);
}

void pipeline__advance(struct pipeline *pipeline, uint64_t time)
{
	while (pipeline->injected.len) {
		if (!pipeline->sorted)
			vec__sort(&pipeline->injected, compare_newest_first);
		pipeline->sorted = true;
		if (vec__last(&pipeline->injected)->kept.record.time > time)
			break;

		SCOPED(kept_record) struct kept_record kept = vec__last(&pipeline->injected)->kept;

		pipeline->injected.len--;
		advance_sources(pipeline, kept.record.time);
		enter_at(pipeline, pipeline->stages.items, &kept.record);
	}
	advance_sources(pipeline, time);
}

void pipeline__feed(struct pipeline *pipeline, struct record *record)
{
	/* What describes the start has no time, and comes before everything. */
	if (record->time)
		pipeline__advance(pipeline, record->time);
	enter_at(pipeline, pipeline->stages.items, record);
}
