/*
 * The stage of --off-cpu. Each stretch of each thread's timeline becomes a sample of the made-up
 * event for its state, whose period is its length. What we learn depends on what we may watch:
 *
 *	context switches	anybody		the lengths; a wait ends when the thread runs again
 *	the kernel		paranoid 1	the stacks of waits, and their locks
 *	tracepoints		root		wakers, and the time from waking to running
 */
#include <inttypes.h>

#include "arch/registers.h"
#include "util/base/clock.h"
#include "util/data/extras.h"
#include "util/event/name.h"
#include "util/record/kernel-frames.h"
#include "util/record/procfs.h"
#include "util/record/prologue.h"
#include "util/record/stage.h"
#include "util/record/timelines.h"
#include "util/record/wakers.h"

/* A thread's timers on different CPUs are out of step, so its samples come unevenly. */
enum { MOST_PERIODS_BETWEEN_SAMPLES = 8 };

struct off_cpu {
	struct timelines timelines;
	struct kernel_frames kernel;
	uint32_t events[THREAD_BLOCKED + 1]; /* the made-up ones, by state */
	uint32_t leaving_event; /* 0 if we may not sample in the kernel */
	uint32_t timer_event;
	const struct perf_event_attr *timer;

	struct u64_vec chain, waker, extras;
	struct language_edits edits;
};

static struct callchain user_part(struct callchain chain)
{
	for (; chain.length && *chain.entries != PERF_CONTEXT_USER; chain.length--)
		chain.entries++;
	return chain.length > 1 ? chain : (struct callchain){ 0 };
}

static void set_chain(struct record *record, struct callchain chain)
{
	record->cpumode = *chain.entries == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER :
								PERF_RECORD_MISC_KERNEL;
	record->sample.ip = chain.entries[1];
	record->sample.callchain = chain.entries;
	record->sample.callchain_length = chain.length;
}

/*
 * Every wait ends up in the scheduler, so a blocked stack begins at the function that called it.
 * What the kernel was doing says nothing about a wait for a CPU.
 */
static void trim_stack(struct off_cpu *off_cpu, enum thread_state state, struct record *record)
{
	struct callchain chain = callchain__of(record);
	struct callchain user = user_part(chain);
	uint32_t first = 1;

	if (user.length &&
	    (state == THREAD_RUNNABLE || !kernel_frames__are_known(&off_cpu->kernel))) {
		set_chain(record, user);
		return;
	}
	while (first + 1 < chain.length - user.length &&
	       kernel_frames__role(&off_cpu->kernel, chain.entries[first]) == ROLE_SCHEDULER)
		first++;
	if (first == 1 || first >= chain.length)
		return;
	off_cpu->chain.len = 0;
	vec__push(&off_cpu->chain, PERF_CONTEXT_KERNEL);
	vec__append(&off_cpu->chain, chain.entries + first, chain.length - first);
	off_cpu->chain.items[1]--; /* the first address is exact, not a return address */
	set_chain(record, (struct callchain){ off_cpu->chain.items, off_cpu->chain.len, NULL });
}

static struct language_function stand_in_for(const struct off_cpu *off_cpu,
					     const struct stretch *stretch)
{
	if (stretch->state == THREAD_RUNNING)
		return (struct language_function){ "unknown", "[unsampled]", "", 0, "" };
	if (stretch->is_first)
		return (struct language_function){ "unknown", "[new thread]", "", 0, "" };
	return (struct language_function){
		"unknown", "[no stack]", "", 0,
		off_cpu->leaving_event ?
			"the thread was waiting before the recording began, or its sample was lost" :
			"an ordinary user is not told where a thread waits; record as root"
	};
}

/* A frame of our own says why there is no stack. */
static void add_stand_in(struct stage *stage, const struct stretch *stretch, struct record *record)
{
	struct off_cpu *off_cpu = stage->state;
	struct language_function function = stand_in_for(off_cpu, stretch);
	struct u64_vec *edits = &off_cpu->edits.words;

	language_edits__clear(&off_cpu->edits);
	language_edits__replace(&off_cpu->edits, 0, 1);
	language_edits__add(&off_cpu->edits,
			    language_table__add(&stage->context->header->functions, &function), 0);
	*record = (struct record){ .cpumode = PERF_RECORD_MISC_USER };
	sample__add_extra(&record->sample, &off_cpu->extras, EXTRA_LANGUAGE, edits->items,
			  edits->len * sizeof(*edits->items));
}

static void add_waker(struct stage *stage, const struct waker *waker, struct sample *sample)
{
	struct off_cpu *off_cpu = stage->state;
	struct callchain user = user_part(waker->chain);
	struct u64_vec *words = &off_cpu->waker;
	const char *name = waker->name;

	if (!name && waker->in_softirq &&
	    !(kernel_frames__roles(&off_cpu->kernel, waker->chain) & ROLE_OWN_SOFTIRQ))
		name = WAKER_INTERRUPT;
	else if (!name && !user.length)
		name = machine__thread(stage->context->machine, waker->pid, waker->tid)->comm;
	if (name)
		sample__add_extra(sample, &off_cpu->extras, EXTRA_WAKER_NAME, name,
				  strlen(name) + 1);
	if (name && !strcmp(name, WAKER_INTERRUPT))
		return;
	words->len = 0;
	vec__push(words, (uint64_t)waker->pid << 32 | waker->tid);
	vec__append(words, user.entries, MIN(user.length, LARGEST_EXTRAS / 2 / sizeof(uint64_t)));
	sample__add_extra(sample, &off_cpu->extras, EXTRA_WAKER, words->items,
			  words->len * sizeof(*words->items));
}

static void pass_stretch(void *context, const struct stretch *stretch)
{
	struct stage *stage = context;
	struct off_cpu *off_cpu = stage->state;
	struct record record;

	if (stretch->stack)
		record = *stretch->stack;
	else
		add_stand_in(stage, stretch, &record);
	if (stretch->stack && stretch->state != THREAD_RUNNING)
		trim_stack(off_cpu, stretch->state, &record);
	if (stretch->lock)
		sample__add_number(&record.sample, &off_cpu->extras, EXTRA_LOCK, stretch->lock);
	if (stretch->waker)
		add_waker(stage, stretch->waker, &record.sample);
	record.event = off_cpu->events[stretch->state];
	record.pid = stretch->pid;
	record.tid = stretch->tid;
	record.cpu = stretch->cpu;
	record.time = stretch->end;
	record.sample.period = stretch->length;
	stage__pass(stage, &record);
}

static bool wanted(const struct sampling *sampling)
{
	return sampling->off_cpu;
}

static bool may_sample_kernel(void)
{
	struct perf_event_attr trial = event_attr__dummy();
	AUTO_CLOSE int fd = -1;

	trial.exclude_kernel = false;
	return succeeded(event_attr__open_on_self(&trial, -1, &fd));
}

/* The registers hold the futex, however the stack is found. */
static struct error *add_leaving_event(struct off_cpu *off_cpu, struct sampling *sampling)
{
	TRY(sampling__add_input(sampling, "context-switches", true, &off_cpu->leaving_event));
	kernel_frames__read(&off_cpu->kernel);
	if (arch__host()) {
		struct perf_event_attr *attr =
			&sampling__input(sampling, off_cpu->leaving_event)->attr;

		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = arch_registers__sample_mask(arch__host()->registers);
	}
	return NULL;
}

static struct error *prepare(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;
	const struct stage_context *context = stage->context;
	struct sampling *sampling = context->sampling;
	AUTO(error) struct error *no_wakers = wakers__check();
	bool in_kernel = may_sample_kernel();

	if (target__is_on_chosen_cpus(context->target))
		return error__new(
			"--off-cpu must see threads wake on any CPU, so it cannot go with -C");
	off_cpu->timelines = (struct timelines){ pass_stretch, .context = stage };
	off_cpu->events[THREAD_BLOCKED] = sampling__add_made_up(sampling, MADE_UP_OFF_CPU, NULL);
	vec__last(&sampling->made_up.events)->attr.config1 = in_kernel && !no_wakers ?
								     0 :
								     OFF_CPU_LACKS_WAKINGS;
	off_cpu->events[THREAD_RUNNABLE] = sampling__add_made_up(sampling, MADE_UP_RUNQUEUE, NULL);
	off_cpu->events[THREAD_RUNNING] = sampling__add_made_up(sampling, MADE_UP_ON_CPU, NULL);
	sampling__need_stacks(sampling);
	sampling->stages_need_switches = true;

	off_cpu->timer_event = sampling__timer(sampling);
	if (off_cpu->timer_event == NO_HANDLE)
		TRY(sampling__add_input(
			sampling, in_kernel ? "cpu-clock/freq=1000/" : "cpu-clock/freq=1000/u",
			true, &off_cpu->timer_event));
	if (!in_kernel) {
		feedback__warn(
			context->feedback,
			"waits will have lengths but no stacks, wakers or locks, and a woken thread "
			"counts as blocked until it runs; run as root for those");
		return NULL;
	}
	feedback__warn_of(
		context->feedback,
		error__wrap(
			TAKE(no_wakers),
			"waits will have no wakers, and a woken thread counts as blocked until it runs"));
	return add_leaving_event(off_cpu, sampling);
}

static struct error *start(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;
	const struct sampling *sampling = stage->context->sampling;
	uint32_t event = off_cpu->timer_event;
	const struct perf_event_attr *timer = event >= FIRST_INPUT_EVENT ?
						      &sampling__input(sampling, event)->attr :
						      &sampling->events.events.items[event].attr;

	off_cpu->timer = timer;
	if (timer->freq)
		off_cpu->timelines.longest_unsampled = MOST_PERIODS_BETWEEN_SAMPLES * NSEC_PER_SEC /
						       timer->sample_freq;
	else
		off_cpu->timelines.longest_unsampled = event_attr__is_clock(timer) ?
							       MOST_PERIODS_BETWEEN_SAMPLES *
								       timer->sample_period :
							       NEVER;
	return NULL;
}

/* Its sample is told from the kernel's by its event, which is the made-up one already. */
static void inject_blocked_stack(struct stage *stage, uint32_t tid)
{
	struct off_cpu *off_cpu = stage->state;
	SCOPED(prologue) struct prologue blocked = { 0 };
	uint64_t lock = procfs__futex(tid);

	off_cpu->chain.len = 0;
	kernel_frames__add_stack(&off_cpu->kernel, tid, &off_cpu->chain);
	prologue__add_blocked(&blocked, tid, off_cpu->events[THREAD_BLOCKED]);
	vec__for_each(record, &blocked.records) {
		if (off_cpu->chain.len)
			set_chain(record, (struct callchain){ off_cpu->chain.items,
							      off_cpu->chain.len, NULL });
		if (lock)
			sample__add_number(&record->sample, &off_cpu->extras, EXTRA_LOCK, lock);
		stage__inject(stage, record);
	}
}

/* A program that hangs may never block anew, so /proc must say where its threads are. */
static void enable(struct stage *stage)
{
	const struct stage_context *context = stage->context;
	struct off_cpu *off_cpu = stage->state;
	AUTO_VEC struct u32_vec tids = { 0 };
	struct task_status status;

	off_cpu->timelines.start_time = clock__now();
	if (target__enables_on_exec(context->target) && !context->sampling->delayed)
		return;
	target__list_threads(context->target, &tids);
	vec__for_each(tid, &tids) {
		if (!procfs__status(*tid, &status) || status.exited)
			continue;
		timelines__add(&off_cpu->timelines, status.pid, *tid,
			       status.runnable ? THREAD_RUNNABLE : THREAD_BLOCKED);
		inject_blocked_stack(stage, *tid);
	}
}

static uint64_t futex_of(struct off_cpu *off_cpu, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct callchain chain = callchain__of(record);

	if (sample->user_regs_abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !(kernel_frames__roles(&off_cpu->kernel, chain) & ROLE_FUTEX))
		return 0;

	const struct arch_registers *registers = arch__host()->registers;
	uint64_t bit = UINT64_C(1) << registers->by_number[registers->first_argument].sample_bit;

	return sample->user_regs[sample__user_reg_index(sample, bit)];
}

/* A clock's period is exact. That of cycles only averages out to the rate that was asked for. */
static uint64_t most_time_of(const struct off_cpu *off_cpu, const struct sample *sample)
{
	return event_attr__is_clock(off_cpu->timer) ? sample->period :
						      off_cpu->timelines.longest_unsampled;
}

static void take(struct stage *stage, struct record *record)
{
	struct off_cpu *off_cpu = stage->state;
	struct timelines *timelines = &off_cpu->timelines;

	if (record->kind != RECORD_SAMPLE) {
		timelines__follow(timelines, record);
	} else if (record->event == off_cpu->events[THREAD_BLOCKED]) {
		timelines__locate(timelines, record);
		return;
	} else if (record->event == off_cpu->timer_event) {
		timelines__sample(timelines, record, most_time_of(off_cpu, &record->sample));
	} else if (off_cpu->leaving_event && record->event == off_cpu->leaving_event) {
		timelines__hold(timelines, record, futex_of(off_cpu, record));
	}
	if (record->kind != RECORD_WAKING)
		stage__pass(stage, record);
}

static void cut_at_pause(struct stage *stage, uint64_t time, UNUSED bool starts)
{
	struct off_cpu *off_cpu = stage->state;

	timelines__cut(&off_cpu->timelines, time);
}

static void flush(struct stage *stage, uint64_t time)
{
	struct off_cpu *off_cpu = stage->state;

	timelines__cut(&off_cpu->timelines, time);
	if (stage->context->stopped && off_cpu->timelines.unpaired)
		feedback__warn(
			stage->context->feedback,
			"%" PRIu64
			" waits are left out, as the records of their start or end were lost",
			off_cpu->timelines.unpaired);
}

static void renew(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;

	timelines__trim(&off_cpu->timelines);
}

static void deinit(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;

	timelines__deinit(&off_cpu->timelines);
	kernel_frames__deinit(&off_cpu->kernel);
	vec__free(&off_cpu->chain);
	vec__free(&off_cpu->waker);
	vec__free(&off_cpu->extras);
	vec__free(&off_cpu->edits.words);
}

const struct stage_type off_cpu_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct off_cpu),
	.prepare = prepare,
	.start = start,
	.enable = enable,
	.take = take,
	.pause = cut_at_pause,
	.flush = flush,
	.renew = renew,
	.deinit = deinit,
};
