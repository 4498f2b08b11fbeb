#include "util/trace/tracer.h"

#include <fnmatch.h>
#include <signal.h>

#include "util/base/text.h"
#include "util/data/span.h"
#include "util/event/spec.h"
#include "util/record/loop.h"
#include "util/trace/signature.h"

enum {
	/* The kernel takes a page of filter. A longer list saves little anyway. */
	MOST_FILTERED_CALLS = 100,
	NO_CALL = -1, /* the number at the end of a call that replaces the registers */
};

/* The data of raw_syscalls:sys_enter and sys_exit. The latter has the result as its one word. */
struct raw_syscall {
	uint64_t common_fields;
	long number;
	unsigned long words[SYSCALL_ARGUMENTS];
};

struct syscall_tracer {
	struct syscall_tracer_options *options;
	struct target *target;
	struct sampler *sampler;
	bool is_chosen[2][MOST_SYSCALLS]; /* by whether it is compat, and by number */
	bool chooses_unknown;
	uint32_t own_pid;
	struct u64_map threads; /* numbers @details */
	VEC(struct strbuf) details;
};

static void syscall_tracer__deinit(struct syscall_tracer *tracer)
{
	sampler__free(tracer->sampler);
	target__free(tracer->target);
	vec__for_each(details, &tracer->details)
		strbuf__deinit(details);
	vec__free(&tracer->details);
	u64_map__deinit(&tracer->threads);
}

void syscall_tracer_options__deinit(struct syscall_tracer_options *options)
{
	target_options__deinit(&options->target);
	sampling__deinit(&options->sampler.sampling);
	words__deinit(&options->calls);
}

static struct error *choose_matches(struct syscall_tracer *tracer, const char *pattern, bool chosen)
{
	struct suggestion suggestion = { .typed = pattern };
	SCOPED(words) struct words names = { 0 };
	bool found = false;

	for (int32_t i = 0; i < 2 * MOST_SYSCALLS; i++) {
		struct syscall_id id = { i % MOST_SYSCALLS, i / MOST_SYSCALLS };

		vec__push(&names, mem__strdup(syscall_id__name(id).text));
		suggestion__consider(&suggestion, *vec__last(&names));
		if (!fnmatch(pattern, *vec__last(&names), 0)) {
			tracer->is_chosen[id.is_compat][id.number] = chosen;
			found = true;
		}
	}
	return found ? NULL :
		       suggestion__error(&suggestion, "system call",
					 "for other events, use 'profiler record -e'");
}

/* As in perf, a "!" at the start negates the whole list. */
static struct error *choose_calls(struct syscall_tracer *tracer)
{
	const struct words *calls = &tracer->options->calls;
	bool all_but = !calls->len || calls->items[0][0] == '!';

	memset(tracer->is_chosen, all_but, sizeof(tracer->is_chosen));
	tracer->chooses_unknown = all_but;
	vec__for_each(pattern, calls)
		TRY(choose_matches(tracer, *pattern + (**pattern == '!'),
				   !all_but && **pattern != '!'));
	return NULL;
}

static bool is_chosen(const struct syscall_tracer *tracer, struct syscall_id id)
{
	return id.number >= 0 && id.number < MOST_SYSCALLS ?
		       tracer->is_chosen[id.is_compat][id.number] :
		       tracer->chooses_unknown;
}

/* Our own output would cause more of it. */
static char *make_filter(const struct syscall_tracer *tracer)
{
	SCOPED(strbuf) struct strbuf numbers = { 0 };
	bool is_system_wide = target_options__are_system_wide(&tracer->options->target);
	size_t count = 0;

	for (int number = 0; number < MOST_SYSCALLS; number++) {
		if (tracer->is_chosen[false][number] || tracer->is_chosen[true][number]) {
			strbuf__printf(&numbers, " || id == %d", number);
			count++;
		}
	}
	if (count <= MOST_FILTERED_CALLS)
		return mem__printf("common_pid != %u && (id == %d%s)",
				   is_system_wide ? tracer->own_pid : 0, NO_CALL,
				   strbuf__text(&numbers));
	return is_system_wide ? mem__printf("common_pid != %u", tracer->own_pid) : NULL;
}

/*
 * Each tracepoint takes the kernel a while to close, so unless calls are chosen, only these get
 * one.
 */
static bool is_common_with_path(const char *name)
{
	static const char *const names[] = { "openat", "newfstatat", "statx",
					     "access", "execve",     "readlink" };

	array__for_each(each, names)
		if (!strcmp(*each, name))
			return true;
	return false;
}

static struct error *add_detail_events(struct syscall_tracer *tracer)
{
	SCOPED(syscall_signatures) struct syscall_signatures signatures = { 0 };

	for (int32_t number = 0; number < MOST_SYSCALLS; number++) {
		struct syscall_id id = { number, false };

		if (!is_chosen(tracer, id) ||
		    (tracer->chooses_unknown && !is_common_with_path(syscall_id__name(id).text)))
			continue;

		AUTO_FREE char *event = syscall_signatures__event_with_strings(&signatures, id);

		if (event)
			TRY(evlist__parse(&tracer->options->sampler.sampling.events, event));
	}
	return NULL;
}

static struct error *ask_for_events(struct syscall_tracer *tracer)
{
	struct sampling *sampling = &tracer->options->sampler.sampling;
	struct span_definition *span = vec__extend(&sampling->spans, 1);

	TRY(choose_calls(tracer));
	*span = (struct span_definition){ mem__strdup("syscall"), .keeps_raw = true };
	vec__push(&span->events,
		  (struct span_event){ mem__strdup("raw_syscalls:sys_enter"), .role = SPAN_START,
				       .filter = make_filter(tracer), .with_registers = true });
	vec__push(&span->events,
		  (struct span_event){ mem__strdup("raw_syscalls:sys_exit"), .role = SPAN_END,
				       .filter = make_filter(tracer), .with_registers = true });
	sampling->no_default_event = true;
	return tracer->options->with_details ? add_detail_events(tracer) : NULL;
}

static struct strbuf *details_of(struct syscall_tracer *tracer, uint32_t tid)
{
	uint32_t number = u64_map__number(&tracer->threads, tid);

	return number < tracer->details.len ? &tracer->details.items[number] :
					      vec__extend(&tracer->details, 1);
}

static struct raw_syscall read_raw(const void *bytes, size_t size)
{
	struct raw_syscall raw = { .number = NO_CALL };

	if (size)
		memcpy(&raw, bytes, MIN(size, sizeof(raw)));
	return raw;
}

static void take_span(struct syscall_tracer *tracer, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct extra start = sample__extra(sample, EXTRA_SPAN_RAW_START);
	struct raw_syscall entry = read_raw(start.words, start.size),
			   exit = read_raw(sample->raw, sample->raw_size);
	bool is_compat = sample__number(sample, EXTRA_SPAN_ABI, 0) == PERF_SAMPLE_REGS_ABI_32 &&
			 sizeof(long) > sizeof(uint32_t);
	struct strbuf *details = tracer->options->with_details ? details_of(tracer, record->tid) :
								 NULL;
	struct syscall call = {
		.id = { (int32_t)(start.words ? entry.number : exit.number), is_compat },
		.pid = record->pid,
		.tid = record->tid,
		.comm = machine__thread(sampler__machine(tracer->sampler), record->pid, record->tid)
				->comm,
		.has_start = start.words,
		.has_end = sample->raw,
		.time = start.words ? sample__number(sample, EXTRA_SPAN_START_TIME, 0) :
				      record->time,
		.duration = sample->period,
		.result = is_compat ? (int32_t)exit.words[0] : (long)exit.words[0],
		.details = details,
	};

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		call.arguments[i] = entry.words[i];
	if (is_chosen(tracer, call.id))
		tracer->options->take(tracer->options->context, &call);
	if (details && call.has_end)
		strbuf__clear(details);
}

static struct error *take_record(void *context, const struct record *record)
{
	struct syscall_tracer *tracer = context;

	if (record->kind != RECORD_SAMPLE || record->pid == tracer->own_pid)
		return NULL;
	if (record->event < tracer->options->sampler.sampling.events.events.len) {
		struct strbuf *details = details_of(tracer, record->tid);

		strbuf__clear(details);
		strbuf__add(details, record->sample.raw, record->sample.raw_size);
	} else {
		take_span(tracer, record);
	}
	return NULL;
}

static struct error *end_batch(void *context, UNUSED enum loop_request *request)
{
	const struct syscall_tracer *tracer = context;

	return tracer->options->end_batch(tracer->options->context);
}

static struct error *end_period(void *context, UNUSED bool last)
{
	return end_batch(context, NULL);
}

struct error *syscall_tracer__run(struct syscall_tracer_options *options, uint64_t *lost,
				  int *status)
{
	SCOPED(syscall_tracer) struct syscall_tracer tracer = { options, .own_pid = getpid() };
	enum target_state state;

	TRY(ask_for_events(&tracer));
	TRY(target__new(&options->target, &tracer.target));
	/* Only now, so that the command does not inherit this. */
	signal(SIGPIPE, SIG_IGN);
	TRY(sampler__new(&options->sampler, tracer.target, options->feedback, &tracer.sampler));
	TRY(sampler__start(tracer.sampler));
	TRY(target__start(tracer.target, options->feedback));

	struct sampling_loop loop = {
		tracer.target,	    tracer.sampler,	    { take_record, &tracer },
		.context = &tracer, .end_batch = end_batch, .end_period = end_period
	};

	TRY(sampling_loop__run(&loop, &state));
	*lost = sampler__totals(tracer.sampler).source.lost_samples;
	*status = target__finish(tracer.target);
	return NULL;
}
