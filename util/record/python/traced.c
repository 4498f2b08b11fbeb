#include "util/record/python/traced.h"

#include <errno.h>

#include "util/base/clock.h"

/* When one source has taken this many samples alone, the other is taken to be silent. */
enum { SILENCE = 16 };

#define TRACER_ID UINT64_MAX
#define TRACERS_FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |         \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)
#define RUN_AS_ROOT "run as root"

struct thread_sampling {
	uint64_t since, until;
	uint64_t dropped; /* the period of the kernel's samples since the tracer's last */
	uint64_t tracer_period;
	uint32_t cpu; /* of the kernel's last sample */
	uint32_t unconfirmed; /* the tracer's samples since the kernel's last */
	bool blocks_signal;
};

struct python_traced {
	struct python_tracer *tracer;
	struct perf_event_attr attr;
	uint32_t event;
	bool starts_paused;
	struct python_messages messages;

	struct u64_map by_tid;
	VEC(struct thread_sampling) threads;
	char *refusal;
};

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static struct error *check_target(const struct stage_context *context)
{
	if (target__is_system_wide(context->target))
		return error__new("the whole system cannot be traced");
	if (context->sampling->off_cpu || context->sampling->switch_events)
		return error__new("a tracer would add waits of its own");
	if (target__is_on_chosen_cpus(context->target))
		return error__new("a tracer cannot keep to the CPUs of -C");
	return NULL;
}

struct error *python_traced__new(const struct stage_context *context, struct python_traced **result)
{
	const struct sampling *sampling = context->sampling;
	uint32_t event = sampling__timer(sampling);

	if (event == NO_HANDLE || sampling->events.events.items[event].attr.exclude_user)
		return error__new("only a clock or cycles can be traced");
	if (sampling->events.events.items[event].attr.sample_type & ~TRACERS_FIELDS)
		return error__new(
			"a tracer's samples would lack branches, weights and data addresses");
	TRY(check_target(context));

	const struct evsel *timer = &sampling->events.events.items[event];
	AUTO_FREE struct python_traced *traced = NEW(struct python_traced);
	AUTO_VEC struct u32_vec tids = { 0 };
	struct perf_event_attr attr = timer->attr;

	if (attr.freq && !sampling->frequency && !timer->rate_given)
		attr.sample_freq = MIN(attr.sample_freq, TRACED_FREQUENCY);
	if (attr.freq && is_clock(&attr)) {
		attr.freq = false;
		attr.sample_period = NSEC_PER_SEC / attr.sample_freq;
	}
	vec__for_each(handle, &timer->handles)
		vec__push(&tids, handle->tid);
	*traced = (struct python_traced){ .attr = attr,
					  .event = event,
					  .starts_paused = sampling->delayed };
	TRY(python_tracer__new(&attr, &tids, &traced->tracer));
	*result = TAKE(traced);
	return NULL;
}

void python_traced__free(struct python_traced *traced)
{
	if (!traced)
		return;
	python_tracer__free(traced->tracer);
	vec__free(&traced->messages);
	u64_map__deinit(&traced->by_tid);
	vec__free(&traced->threads);
	free(traced->refusal);
	free(traced);
}

struct python_tracer *python_traced__tracer(const struct python_traced *traced)
{
	return traced->tracer;
}

static char *explain_refusal(int code)
{
	if (code != EPERM)
		return mem__printf("cannot trace its threads: %s", strerror(code));
	return mem__strdup(
		"we may not trace the process: a debugger has it, or "
		"kernel.yama.ptrace_scope allows only a program that we start; " RUN_AS_ROOT);
}

static void follow_news(struct python_traced *traced, const struct python_thread_news *news)
{
	uint32_t index = u64_map__number(&traced->by_tid, news->head.tid);
	struct thread_sampling *thread = index < traced->threads.len ?
						 &traced->threads.items[index] :
						 vec__extend(&traced->threads, 1);

	if (news->change == PYTHON_THREAD_TRACED)
		*thread = (struct thread_sampling){
			news->time, NEVER, .unconfirmed = traced->starts_paused ? SILENCE : 0,
			.tracer_period = traced->attr.freq ? 0 : traced->attr.sample_period
		};
	else if (news->change == PYTHON_THREAD_LEFT)
		thread->until = MIN(thread->until, news->time);
	else if (!traced->refusal && news->error != ESRCH)
		traced->refusal = explain_refusal(news->error);
}

void python_traced__collect(struct python_traced *traced, struct stage *stage,
			    struct python_inbox *inbox)
{
	const struct python_message *message;

	if (stage->context->stopped)
		python_tracer__stop(traced->tracer);
	python_tracer__take(traced->tracer, &traced->messages, inbox->salt);
	for (size_t next = 0, size;
	     (message = python_messages__next(&traced->messages, &next, &size));) {
		if (message->type == PYTHON_THREAD) {
			follow_news(traced, (const struct python_thread_news *)message);
		} else if (message->type == PYTHON_SAMPLE) {
			struct record record = python_sample__record((const void *)message,
								     &traced->attr, traced->event);

			record.id = TRACER_ID;
			stage__inject(stage, &record);
		} else {
			python_inbox__receive(inbox, message, size);
		}
	}
}

bool python_traced__took(const struct record *record)
{
	return record->id == TRACER_ID;
}

static struct thread_sampling *thread_of(const struct python_traced *traced,
					 const struct record *record)
{
	const uint64_t *index = u64_map__find(&traced->by_tid, record->tid);

	return index ? &traced->threads.items[*index] : NULL;
}

static bool is_like_tracers(const struct python_traced *traced, const struct record *record)
{
	return record->event == traced->event && record->cpumode == PERF_RECORD_MISC_USER;
}

/*
 * Either source may fall silent: the kernel's while sampling is paused, and the tracer's while the
 * thread blocks signals. In the first case nothing is kept; in the second, the kernel's samples.
 */
bool python_traced__keeps(struct python_traced *traced, struct record *record)
{
	struct thread_sampling *thread = thread_of(traced, record);

	if (!thread || !is_like_tracers(traced, record))
		return true;
	if (python_traced__took(record)) {
		record->cpu = thread->cpu;
		thread->dropped = 0;
		thread->blocks_signal = false;
		thread->tracer_period = record->sample.period;
		thread->unconfirmed += thread->unconfirmed <= SILENCE;
		return thread->unconfirmed <= SILENCE;
	}
	thread->unconfirmed = 0;
	thread->cpu = record->cpu;
	if (record->time < thread->since || record->time >= thread->until || thread->blocks_signal)
		return true;
	thread->dropped += record->sample.period;
	thread->blocks_signal = thread->dropped >
				SILENCE * MAX(thread->tracer_period, record->sample.period);
	if (thread->blocks_signal)
		record->sample.period = thread->dropped;
	return thread->blocks_signal;
}

const char *python_traced__why_missing(const struct python_traced *traced,
				       const struct record *record)
{
	const struct thread_sampling *thread = thread_of(traced, record);

	if (!is_like_tracers(traced, record))
		return "a tracer can read them only for a clock or cycles, and not while the thread "
		       "is in the kernel; " RUN_AS_ROOT;
	if (thread && thread->blocks_signal)
		return "the thread blocks SIGURG, by which a tracer stops it; " RUN_AS_ROOT;
	return thread && thread->since ? NULL : traced->refusal;
}
