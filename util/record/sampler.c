#include "util/record/sampler.h"

#include "util/base/clock.h"
#include "util/base/lock.h"
#include "util/data/extras.h"
#include "util/event/trace-format.h"
#include "util/record/cgroup-members.h"
#include "util/record/pauses.h"

/* All that grows with a recording, and that sampler__renew() replaces. */
struct generation {
	struct header header;
	struct dsos *dsos;
	struct machine *machine;
	struct capture *capture;
	struct origins origins;
	struct cgroup_members members; /* if the target is a cgroup */
	struct prologue prologue; /* until it has been given */
};

struct sampler {
	struct sampler_options *options;
	const struct target *target;
	struct feedback *feedback;
	struct source *source;
	struct strbuf tracing_data;

	pthread_mutex_t renewal; /* keeps @current in place for the map watcher's thread */
	struct generation *current;

	struct stage_context stages;
	struct pipeline *pipeline;
	struct record_sink sink; /* during a call that was given one */
	struct error *sink_error;
	uint64_t samples, truncated_stacks;
	bool was_enabled;
	struct pauses pauses;
};

static enum coverage_kind coverage_of(const struct target *target)
{
	if (target__is_system_wide(target))
		return COVERS_CPUS;
	return target__enables_on_exec(target) ? COVERS_COMMAND : COVERS_TASKS;
}

static struct generation *generation__new(const struct sampler *sampler)
{
	const struct sampler_options *options = sampler->options;
	struct generation *generation = NEW(struct generation);

	header__describe_host(&generation->header, options->command_line);
	sampling__describe(&options->sampling, &generation->header);
	generation->header.coverage.kind = coverage_of(sampler->target);
	generation->header.tracing_data = sampler->tracing_data.items;
	generation->header.tracing_data_size = sampler->tracing_data.len;
	generation->dsos = dsos__new(&options->symbols, sampler->feedback);
	generation->machine = machine__new(generation->dsos, NULL);
	generation->capture = capture__new(generation->dsos, &generation->header, options->caching,
					   sampler->feedback);
	prologue__add_kernel(&generation->prologue);
	return generation;
}

static void generation__free(struct generation *generation)
{
	if (!generation)
		return;
	prologue__deinit(&generation->prologue);
	cgroup_members__deinit(&generation->members);
	origins__deinit(&generation->origins);
	capture__free(generation->capture);
	machine__free(generation->machine);
	dsos__free(generation->dsos);
	header__deinit(&generation->header);
	free(generation);
}

static void set_generation(struct sampler *sampler, struct generation *generation)
{
	HOLD(&sampler->renewal);

	sampler->current = generation;
	sampler->stages.machine = generation->machine;
	sampler->stages.dsos = generation->dsos;
	sampler->stages.header = &generation->header;
}

static void follow(void *context, const struct record *record)
{
	struct sampler *sampler = context;
	struct generation *current = sampler->current;
	bool is_mapping = record->kind == RECORD_MAPPING;

	if (is_mapping)
		capture__mapping(current->capture, record);
	machine__apply(current->machine, record);
	if (is_mapping && (sampler->options->renewable || target__is_a_cgroup(sampler->target)))
		origins__note(&current->origins, current->machine, record);
}

static void capture_waker(struct generation *current, const struct record *record)
{
	struct extra waker = sample__extra(&record->sample, EXTRA_WAKER);
	uint32_t words = waker.size / sizeof(uint64_t);

	if (words > 1)
		capture__sample(current->capture, current->machine,
				machine__thread(current->machine, waker.words[0] >> 32,
						(uint32_t)waker.words[0]),
				record, (struct callchain){ waker.words + 1, words - 1, NULL });
}

static void capture_branches(struct generation *current, const struct record *record)
{
	for (uint32_t i = 0; i < record->sample.branch_count; i++) {
		const uint64_t ends[] = { PERF_CONTEXT_USER, record->sample.branches[i].from,
					  PERF_CONTEXT_USER, record->sample.branches[i].to };

		capture__sample(current->capture, current->machine,
				machine__thread(current->machine, record->pid, record->tid), record,
				(struct callchain){ ends, .length = ARRAY_SIZE(ends) });
	}
}

static void finish_sample(struct sampler *sampler, struct record *record)
{
	struct generation *current = sampler->current;
	struct sample *sample = &record->sample;
	struct callchain chain = { sample->callchain, sample->callchain_length, NULL };

	if (sampling__unwinds(&sampler->options->sampling, record->event)) {
		if (!sampler->options->sampling.user_registers)
			sample->user_regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
		sample->user_stack = NULL;
		sample->user_stack_size = 0;
	}
	capture__sample(current->capture, current->machine,
			machine__thread(current->machine, record->pid, record->tid), record, chain);
	capture_waker(current, record);
	capture_branches(current, record);
	sampler->samples++;
	sampler->truncated_stacks += chain.length &&
				     chain.entries[chain.length - 1] == CALLCHAIN_TRUNCATED;
}

static bool is_only_for_stages(const struct sampling *sampling, const struct record *record)
{
	return record->kind == RECORD_SAMPLE ?
		       record->event >= FIRST_INPUT_EVENT :
		       record->kind == RECORD_SWITCH && !sampling->switch_events;
}

/* The stages' own events go on. So do frees, or a block from before the pause would seem leaked. */
static bool is_in_a_pause(const struct sampler *sampler, const struct record *record)
{
	if (record->kind != RECORD_SAMPLE || !pauses__hold(&sampler->pauses, record->time))
		return false;
	return event_attr__made_up(&sampler->current->header.events.items[record->event].attr,
				   "") != MADE_UP_HEAP_FREED;
}

static void give(struct sampler *sampler, struct record *record)
{
	if (sampler->sink_error)
		return;
	/* Stacks that are unwound only later may lead into any binary. */
	if (record->kind == RECORD_MAPPING &&
	    sampler->options->sampling.call_graph.mode == CALL_GRAPH_COPIED)
		capture__mapped(sampler->current->capture, sampler->current->machine, record);
	if (record->kind == RECORD_SAMPLE)
		finish_sample(sampler, record);
	else
		record->event = 0;
	record->id = 0;
	record->bytes = NULL;
	sampler->sink_error = sampler->sink.take(sampler->sink.context, record);
}

static void give_if_of_a_member(struct sampler *sampler, struct record *record)
{
	struct generation *current = sampler->current;
	SCOPED(prologue) struct prologue introduction = { 0 };

	if (!cgroup_members__admit(&current->members, record))
		return;
	cgroup_members__introduce(&current->members, record, current->machine, &current->origins,
				  &introduction);
	vec__for_each(earlier, &introduction.records)
		give(sampler, earlier);
	give(sampler, record);
}

static void finish(void *context, struct record *record)
{
	struct sampler *sampler = context;

	if (is_only_for_stages(&sampler->options->sampling, record) ||
	    is_in_a_pause(sampler, record))
		return;
	if (target__is_a_cgroup(sampler->target))
		give_if_of_a_member(sampler, record);
	else
		give(sampler, record);
}

struct error *sampler__new(struct sampler_options *options, const struct target *target,
			   struct feedback *feedback, struct sampler **result)
{
	AUTO(sampler) struct sampler *sampler = NEW(struct sampler);

	*sampler = (struct sampler){ .options = options,
				     .target = target,
				     .feedback = feedback,
				     .renewal = PTHREAD_MUTEX_INITIALIZER };
	sampler->stages = (struct stage_context){ &options->sampling, target,
						  .feedback = feedback };
	options->sampling.sample_cgroup |= target__is_a_cgroup(target);
	TRY(sampling__complete(&options->sampling));
	TRY(pipeline__new(&sampler->stages, (struct pipeline_ends){ follow, finish, sampler },
			  &sampler->pipeline));
	TRY(source__new(&options->sampling, target, feedback, &sampler->source));
	if (evlist__has_tracepoints(&options->sampling.events))
		TRY(tracing_data__collect(&sampler->tracing_data, &options->sampling.events));
	set_generation(sampler, generation__new(sampler));
	*result = TAKE(sampler);
	return NULL;
}

void sampler__free(struct sampler *sampler)
{
	if (!sampler)
		return;
	source__free(sampler->source);
	pipeline__free(sampler->pipeline);
	generation__free(sampler->current);
	vec__free(&sampler->pauses.list);
	strbuf__deinit(&sampler->tracing_data);
	free(sampler);
}

static void hold_mapped_file(void *context, const struct record *record)
{
	struct sampler *sampler = context;

	pipeline__preview(sampler->pipeline, record);

	HOLD(&sampler->renewal);

	capture__mapping(sampler->current->capture, record);
}

static void describe_processes(struct sampler *sampler)
{
	AUTO_VEC struct u32_vec pids = { 0 };
	struct error *first = NULL;
	size_t closed = 0;

	target__list_processes(sampler->target, &pids);
	vec__for_each(pid, &pids) {
		struct error *error = prologue__add_process(&sampler->current->prologue, *pid);

		closed += error != NULL;
		first = error__first(first, error);
	}
	/* Few of them are a cgroup's, and a report tells of those. */
	if (target__is_a_cgroup(sampler->target))
		error__free(TAKE(first));
	feedback__warn_of(sampler->feedback,
			  error__wrap(first, "the code of %zu running process%s will have no names",
				      closed, closed == 1 ? "" : "es"));
}

/* The command has been forked by now, so only our own threads inherit this. */
static struct error *take_priority(unsigned int priority)
{
	int code = priority ? pthread_setschedparam(pthread_self(), SCHED_FIFO,
						    &(struct sched_param){
							    .sched_priority = (int)priority }) :
			      0;

	return code ? error__system(code, "--realtime: cannot take priority %u", priority) : NULL;
}

/* In this order, whatever is mapped when samples begin is in /proc or in a record. */
struct error *sampler__start(struct sampler *sampler)
{
	TRY(take_priority(sampler->options->sampling.realtime_priority));
	TRY(source__start(sampler->source, hold_mapped_file, sampler));
	describe_processes(sampler);
	TRY(pipeline__start(sampler->pipeline));
	vec__for_each(record, &sampler->current->prologue.records)
		if (record->kind == RECORD_MAPPING)
			pipeline__preview(sampler->pipeline, record);
	if (!sampler->options->sampling.delayed)
		sampler__enable(sampler);
	return NULL;
}

void sampler__enable(struct sampler *sampler)
{
	if (pauses__is_paused(&sampler->pauses))
		pauses__end(&sampler->pauses, clock__now());
	source__enable(sampler->source);
	if (!sampler->was_enabled)
		pipeline__enable(sampler->pipeline);
	sampler->was_enabled = true;
}

void sampler__pause(struct sampler *sampler)
{
	if (!sampler->was_enabled || pauses__is_paused(&sampler->pauses))
		return;
	source__pause(sampler->source);
	pauses__start(&sampler->pauses, clock__now());
}

uint64_t sampler__time(const struct sampler *sampler)
{
	return source__time(sampler->source);
}

bool sampler__is_stopped(const struct sampler *sampler)
{
	return sampler->stages.stopped;
}

int sampler__fd(const struct sampler *sampler)
{
	return source__fd(sampler->source);
}

static void feed_batch(struct sampler *sampler)
{
	struct record *records;

	for (size_t count;
	     !sampler->sink_error && (count = source__next(sampler->source, &records));) {
		pipeline__look_ahead(sampler->pipeline, records, count);
		for (size_t i = 0; i < count; i++) {
			pauses__tell(&sampler->pauses, sampler->pipeline, records[i].time);
			pipeline__feed(sampler->pipeline, &records[i]);
		}
	}
}

struct error *sampler__read(struct sampler *sampler, struct record_sink sink)
{
	struct generation *current = sampler->current;

	sampler->sink = sink;
	vec__for_each(record, &current->prologue.records)
		pipeline__feed(sampler->pipeline, record);
	if (current->prologue.records.len)
		capture__resume_jits(current->capture);
	prologue__deinit(&current->prologue);

	pipeline__collect(sampler->pipeline);
	feed_batch(sampler);
	pauses__tell(&sampler->pauses, sampler->pipeline, source__time(sampler->source));
	pipeline__advance(sampler->pipeline, source__time(sampler->source));
	return TAKE(sampler->sink_error);
}

struct error *sampler__flush(struct sampler *sampler, struct record_sink sink)
{
	sampler->sink = sink;
	pipeline__flush(sampler->pipeline, source__time(sampler->source));
	return TAKE(sampler->sink_error);
}

void sampler__stop(struct sampler *sampler)
{
	source__stop(sampler->source);
	sampler->stages.stopped = true;
}

struct header *sampler__header(struct sampler *sampler)
{
	return &sampler->current->header;
}

struct dsos *sampler__dsos(struct sampler *sampler)
{
	return sampler->current->dsos;
}

struct machine *sampler__machine(struct sampler *sampler)
{
	return sampler->current->machine;
}

struct sampler_totals sampler__totals(const struct sampler *sampler)
{
	return (struct sampler_totals){ sampler->samples, sampler->truncated_stacks,
					*source__totals(sampler->source) };
}

struct capture *sampler__capture(struct sampler *sampler)
{
	return sampler->current->capture;
}

void sampler__renew(struct sampler *sampler)
{
	struct generation *old = sampler->current, *fresh = generation__new(sampler);

	prologue__add_machine(&fresh->prologue, old->machine, &old->origins);
	/* Stages, and the samples that they hold, go on using the functions' numbers. */
	fresh->header.functions = old->header.functions;
	old->header.functions = (struct language_table){ 0 };
	set_generation(sampler, fresh);
	pipeline__renew(sampler->pipeline);
	generation__free(old);
	mem__trim();
}
