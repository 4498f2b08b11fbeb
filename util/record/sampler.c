#include "util/record/sampler.h"

#include "util/base/clock.h"
#include "util/base/lock.h"
#include "util/event/trace-format.h"
#include "util/record/capture.h"
#include "util/record/off-cpu.h"
#include "util/record/prologue.h"

/* All that grows with a recording, and that sampler__renew() replaces. */
struct generation {
	struct header header;
	struct dsos *dsos;
	struct machine *machine;
	struct capture *capture;
	struct origins origins;
	struct prologue prologue;
	size_t prologue_given;
};

struct sampler {
	struct sampler_options *options;
	const struct target *target;
	struct feedback *feedback;
	struct lineage lineage;
	struct source *source;
	struct strbuf tracing_data;

	pthread_mutex_t renewal; /* keeps @current in place for the herald's thread */
	struct generation *current;

	/* Samples of the threads that were blocked already wait for the records of their maps. */
	struct prologue blocked;
	size_t blocked_given;
	uint64_t enable_time;
	struct record *postponed;

	struct off_cpu off_cpu;
	struct record *woken; /* a sample of time blocked, to give after the switch that ended it */
	bool settling;
	size_t settled;
	uint64_t samples, truncated_stacks;
};

static void describe_events(const struct sampler *sampler, struct header *header)
{
	const struct sampling *sampling = &sampler->options->sampling;

	vec__for_each(evsel, &sampling->events.events) {
		struct perf_event_attr attr = sampling__final_attr(sampling, evsel);

		/* One id stands for all of an event's descriptors. */
		header__add_event(header, &attr, evsel->name, &evsel->handles.items[0].id, 1);
	}
	header->tracing_data = sampler->tracing_data.items;
	header->tracing_data_size = sampler->tracing_data.len;
}

static struct generation *generation__new(const struct sampler *sampler)
{
	const struct sampler_options *options = sampler->options;
	struct generation *generation = NEW(struct generation);

	header__describe_host(&generation->header, options->command_line);
	describe_events(sampler, &generation->header);
	generation->dsos = dsos__new(&options->symbols, sampler->feedback);
	generation->machine = machine__new(generation->dsos, NULL);
	generation->capture = capture__new(generation->dsos, &generation->header,
					   options->use_cache, sampler->feedback);
	prologue__add_kernel(&generation->prologue);
	return generation;
}

static void generation__free(struct generation *generation)
{
	if (!generation)
		return;
	prologue__deinit(&generation->prologue);
	origins__deinit(&generation->origins);
	capture__free(generation->capture);
	machine__free(generation->machine);
	dsos__free(generation->dsos);
	header__deinit(&generation->header);
	free(generation);
}

struct error *sampler__new(struct sampler_options *options, const struct target *target,
			   struct feedback *feedback, struct sampler **result)
{
	AUTO(sampler) struct sampler *sampler = NEW(struct sampler);

	*sampler = (struct sampler){ .options = options,
				     .target = target,
				     .feedback = feedback,
				     .renewal = PTHREAD_MUTEX_INITIALIZER };
	if (!target__enables_on_exec(target) || options->sampling.off_cpu)
		lineage__init(&sampler->lineage);
	TRY(source__new(&options->sampling, target, feedback, &sampler->source));
	if (evlist__has_tracepoints(&options->sampling.events))
		TRY(tracing_data__collect(&sampler->tracing_data, &options->sampling.events));
	sampler->current = generation__new(sampler);
	*result = TAKE(sampler);
	return NULL;
}

void sampler__free(struct sampler *sampler)
{
	if (!sampler)
		return;
	source__free(sampler->source);
	generation__free(sampler->current);
	prologue__deinit(&sampler->blocked);
	lineage__deinit(&sampler->lineage);
	off_cpu__deinit(&sampler->off_cpu);
	strbuf__deinit(&sampler->tracing_data);
	free(sampler);
}

static void hold_mapped_file(void *context, const struct record *record)
{
	struct sampler *sampler = context;

	HOLD(&sampler->renewal);

	capture__mapping(sampler->current->capture, record);
}

static void describe_processes(struct sampler *sampler)
{
	AUTO_VEC struct u32_vec pids = { 0 };
	struct error *first = NULL;
	size_t closed = 0;

	target__list_processes(sampler->target, &sampler->lineage, &pids);
	vec__for_each(pid, &pids) {
		struct error *error = prologue__add_process(&sampler->current->prologue, *pid);

		closed += error != NULL;
		first = error__first(first, error);
	}
	feedback__warn_of(sampler->feedback,
			  error__wrap(first, "the code of %zu running process%s will have no names",
				      closed, closed == 1 ? "" : "es"));
}

/* In this order, whatever is mapped when samples begin is in /proc or in a record. */
struct error *sampler__start(struct sampler *sampler)
{
	TRY(source__start(sampler->source, hold_mapped_file, sampler));
	describe_processes(sampler);
	if (!sampler->options->sampling.delayed)
		sampler__enable(sampler);
	return NULL;
}

/* A program that hangs may never block anew. */
static void describe_blocked_threads(struct sampler *sampler)
{
	AUTO_VEC struct u32_vec tids = { 0 };

	target__list_threads(sampler->target, &sampler->lineage, &tids);
	vec__for_each(tid, &tids)
		prologue__add_blocked(&sampler->blocked, *tid,
				      sampler->options->sampling.events.events.len - 1);
}

void sampler__enable(struct sampler *sampler)
{
	const struct sampling *sampling = &sampler->options->sampling;
	bool yet_to_exec = target__enables_on_exec(sampler->target) && !sampling->delayed;

	sampler->enable_time = clock__now();
	source__enable(sampler->source);
	if (sampling->off_cpu && !yet_to_exec)
		describe_blocked_threads(sampler);
}

int sampler__fd(const struct sampler *sampler)
{
	return source__fd(sampler->source);
}

static void apply(struct sampler *sampler, const struct record *record)
{
	struct generation *current = sampler->current;
	bool is_mapping = record->kind == RECORD_MAPPING;

	if (is_mapping)
		capture__mapping(current->capture, record);
	machine__apply(current->machine, record);
	if (is_mapping && sampler->options->renewable)
		origins__note(&current->origins, current->machine, record);
}

static void unwind(struct sampler *sampler, struct record *record)
{
	struct machine *machine = sampler->current->machine;
	struct callchain chain = machine__callchain(
		machine, machine__thread(machine, record->pid, record->tid), record);
	struct sample *sample = &record->sample;

	sample->callchain = chain.entries;
	sample->callchain_length = chain.length;
	sample->user_regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
	sample->user_stack = NULL;
	sample->user_stack_size = 0;
}

/* Returns @record, a finished sample or NULL, once it is accounted for. */
static struct record *count_sample(struct sampler *sampler, struct record *record)
{
	if (!record)
		return NULL;

	struct generation *current = sampler->current;
	struct callchain chain = { record->sample.callchain, record->sample.callchain_length };

	capture__sample(current->capture, current->machine,
			machine__thread(current->machine, record->pid, record->tid), record, chain);
	sampler->samples++;
	sampler->truncated_stacks += chain.length &&
				     chain.entries[chain.length - 1] == CALLCHAIN_TRUNCATED;
	return record;
}

static const struct record *take_sample(struct sampler *sampler, struct record *record)
{
	const struct sampling *sampling = &sampler->options->sampling;
	bool off_cpu = sampling__is_off_cpu(sampling,
					    &sampling->events.events.items[record->event]);

	if (off_cpu || sampling->call_graph.mode == CALL_GRAPH_UNWOUND)
		unwind(sampler, record);
	if (!off_cpu)
		return count_sample(sampler, record);
	off_cpu__hold(&sampler->off_cpu, record);
	return NULL;
}

static const struct record *take_other(struct sampler *sampler, struct record *record)
{
	const struct sampling *sampling = &sampler->options->sampling;

	record->event = 0;
	apply(sampler, record);
	if (sampling->off_cpu)
		sampler->woken = off_cpu__follow(&sampler->off_cpu, record);
	if (record->kind == RECORD_SWITCH && !sampling->switch_events)
		return count_sample(sampler, TAKE(sampler->woken));
	return record;
}

static const struct record *next_settled(struct sampler *sampler)
{
	struct record *sample = off_cpu__settle_next(&sampler->off_cpu,
						     source__time(sampler->source),
						     &sampler->settled);

	sampler->settling = sample;
	return count_sample(sampler, sample);
}

static struct record *next_input(struct sampler *sampler)
{
	struct generation *current = sampler->current;

	if (current->prologue_given < current->prologue.records.len)
		return &current->prologue.records.items[current->prologue_given++];

	struct record *next = TAKE(sampler->postponed) ?: source__next(sampler->source);

	if (sampler->blocked_given == sampler->blocked.records.len ||
	    (next ? next->time : source__time(sampler->source)) < sampler->enable_time)
		return next;
	sampler->postponed = next;
	return &sampler->blocked.records.items[sampler->blocked_given++];
}

const struct record *sampler__next(struct sampler *sampler)
{
	const struct record *result = NULL;

	if (sampler->woken)
		return count_sample(sampler, TAKE(sampler->woken));
	if (sampler->settling)
		return next_settled(sampler);

	for (struct record *record; !result && (record = next_input(sampler));) {
		record->id = 0;
		record->bytes = NULL;
		result = record->kind == RECORD_SAMPLE ? take_sample(sampler, record) :
							 take_other(sampler, record);
	}
	if (!result && sampler->options->sampling.call_graph.mode == CALL_GRAPH_COPIED)
		capture__everything(sampler->current->capture);
	return result;
}

void sampler__stop(struct sampler *sampler)
{
	source__stop(sampler->source);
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

void sampler__settle(struct sampler *sampler)
{
	sampler->settling = true;
	sampler->settled = 0;
}

struct capture *sampler__capture(struct sampler *sampler)
{
	return sampler->current->capture;
}

void sampler__renew(struct sampler *sampler)
{
	struct generation *old = sampler->current, *fresh = generation__new(sampler);

	prologue__add_machine(&fresh->prologue, old->machine, &old->origins);
	pthread_mutex_lock(&sampler->renewal);
	sampler->current = fresh;
	pthread_mutex_unlock(&sampler->renewal);
	generation__free(old);
	off_cpu__trim(&sampler->off_cpu);
}
