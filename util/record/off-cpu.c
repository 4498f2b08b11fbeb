#include "util/record/off-cpu.h"

#include "util/record/kept.h"
#include "util/record/prologue.h"
#include "util/record/stage.h"

enum { IDLE_TID = 0 };

enum sleeper_state {
	SLEEPER_AWAKE,
	SLEEPER_LEAVING, /* its stack is held; the record of the switch comes next */
	SLEEPER_BLOCKED,
	SLEEPER_EXITED, /* it leaves its CPU once more, never to return */
};

struct sleeper {
	enum sleeper_state state;
	struct record sample; /* its time is when the span that is not yet counted began */
	struct kept_record kept; /* what @sample points to */
};

static bool is_held(const struct sleeper *sleeper)
{
	return sleeper->state == SLEEPER_LEAVING || sleeper->state == SLEEPER_BLOCKED;
}

static struct sleeper *sleeper_of(struct off_cpu *off_cpu, uint32_t tid)
{
	uint32_t index = u64_map__number(&off_cpu->by_tid, tid);

	return index < off_cpu->sleepers.len ? &off_cpu->sleepers.items[index] :
					       vec__extend(&off_cpu->sleepers, 1);
}

/* Every thread blocks in the scheduler, so the place worth naming is the call that led there. */
static void start_in_user_space(struct record *record)
{
	struct sample *sample = &record->sample;

	for (uint32_t i = 0; i + 1 < sample->callchain_length; i++) {
		if (sample->callchain[i] == PERF_CONTEXT_USER) {
			record->cpumode = PERF_RECORD_MISC_USER;
			sample->ip = sample->callchain[i + 1];
			sample->callchain += i;
			sample->callchain_length -= i;
			return;
		}
	}
}

void off_cpu__hold(struct off_cpu *off_cpu, const struct record *sample)
{
	struct sleeper *sleeper = sleeper_of(off_cpu, sample->tid);

	if (sample->tid == IDLE_TID || sample->tid == RECORD_UNKNOWN ||
	    sleeper->state == SLEEPER_EXITED)
		return;
	sleeper->state = SLEEPER_LEAVING;
	sleeper->sample = *sample;
	sleeper->sample.sample.user_stack_size = 0;
	kept_record__set(&sleeper->kept, &sleeper->sample);
	sleeper->sample = sleeper->kept.record;
	start_in_user_space(&sleeper->sample);
}

static struct record *count_until(struct off_cpu *off_cpu, struct sleeper *sleeper, uint64_t time)
{
	if (!is_held(sleeper) || time <= sleeper->sample.time)
		return NULL;
	sleeper->sample.sample.period = time - sleeper->sample.time;
	sleeper->sample.time = time;
	off_cpu->sample = sleeper->sample;
	return &off_cpu->sample;
}

static struct record *follow_switch(struct off_cpu *off_cpu, const struct record *record)
{
	struct sleeper *sleeper = sleeper_of(off_cpu, record->tid);
	struct record *sample = NULL;

	if (!is_held(sleeper))
		return NULL;

	/* Leaving twice means that records were lost, and with them the time when it woke. */
	bool blocks = record->context_switch.out && !record->context_switch.preempted &&
		      sleeper->state == SLEEPER_LEAVING;

	if (!record->context_switch.out)
		sample = count_until(off_cpu, sleeper, record->time);
	sleeper->state = blocks ? SLEEPER_BLOCKED : SLEEPER_AWAKE;
	return sample;
}

struct record *off_cpu__follow(struct off_cpu *off_cpu, const struct record *record)
{
	struct sleeper *sleeper;

	switch (record->kind) {
	case RECORD_SWITCH:
		return follow_switch(off_cpu, record);
	case RECORD_FORK:
	case RECORD_COMM: /* a thread that calls exec takes over its leader's id */
		sleeper = sleeper_of(off_cpu, record->tid);
		if (sleeper->state == SLEEPER_EXITED)
			sleeper->state = SLEEPER_AWAKE;
		return NULL;
	case RECORD_EXIT:
		sleeper = sleeper_of(off_cpu, record->tid);
		sleeper->state = SLEEPER_EXITED;
		kept_record__deinit(&sleeper->kept);
		return NULL;
	default:
		return NULL;
	}
}

struct record *off_cpu__settle_next(struct off_cpu *off_cpu, uint64_t time, size_t *cursor)
{
	struct record *sample = NULL;

	while (!sample && *cursor < off_cpu->sleepers.len)
		sample = count_until(off_cpu, &off_cpu->sleepers.items[(*cursor)++], time);
	return sample;
}

void off_cpu__trim(struct off_cpu *off_cpu)
{
	struct off_cpu kept = { 0 };

	vec__for_each(sleeper, &off_cpu->sleepers) {
		if (is_held(sleeper)) {
			*sleeper_of(&kept, sleeper->sample.tid) = *sleeper;
			sleeper->kept.storage.items = NULL;
		}
	}
	off_cpu__deinit(off_cpu);
	*off_cpu = kept;
}

void off_cpu__deinit(struct off_cpu *off_cpu)
{
	vec__for_each(sleeper, &off_cpu->sleepers)
		kept_record__deinit(&sleeper->kept);
	vec__free(&off_cpu->sleepers);
	u64_map__deinit(&off_cpu->by_tid);
}

struct off_cpu_state {
	struct off_cpu threads;
	uint32_t leaving_event, blocked_event;
};

static bool wanted(const struct sampling *sampling)
{
	return sampling->off_cpu;
}

static struct error *prepare(struct stage *stage)
{
	struct off_cpu_state *state = stage->state;
	struct sampling *sampling = stage->context->sampling;
	struct perf_event_attr trial = event_attr__dummy();
	AUTO_CLOSE int fd = -1;

	if (target__is_on_chosen_cpus(stage->context->target))
		return error__new(
			"--off-cpu must see threads wake on any CPU, so it cannot go with -C");
	/* Threads block in the kernel, so an event for user space alone would never fire. */
	trial.exclude_kernel = false;
	TRY(error__wrap(event_attr__open_on_self(&trial, -1, &fd),
			"--off-cpu must sample in the kernel"));
	sampling__need_stacks(sampling);
	sampling->stages_need_switches = true;
	state->blocked_event = sampling__add_made_up(sampling, MADE_UP_OFF_CPU, NULL);
	return sampling__add_input(sampling, "context-switches", true, &state->leaving_event);
}

/* A program that hangs may never block anew. */
static void enable(struct stage *stage)
{
	const struct stage_context *context = stage->context;
	const struct off_cpu_state *state = stage->state;
	SCOPED(prologue) struct prologue blocked = { 0 };
	AUTO_VEC struct u32_vec tids = { 0 };

	if (target__enables_on_exec(context->target) && !context->sampling->delayed)
		return;
	target__list_threads(context->target, context->lineage, &tids);
	vec__for_each(tid, &tids)
		prologue__add_blocked(&blocked, *tid, state->leaving_event);
	vec__for_each(record, &blocked.records)
		stage__inject(stage, record);
}

static void pass_wait(struct stage *stage, struct record *wait)
{
	const struct off_cpu_state *state = stage->state;

	wait->event = state->blocked_event;
	stage__pass(stage, wait);
}

static void take(struct stage *stage, struct record *record)
{
	struct off_cpu_state *state = stage->state;
	struct record *wait = off_cpu__follow(&state->threads, record);

	if (record->kind == RECORD_SAMPLE && record->event == state->leaving_event)
		off_cpu__hold(&state->threads, record);
	stage__pass(stage, record);
	if (wait)
		pass_wait(stage, wait);
}

static void flush(struct stage *stage, uint64_t time)
{
	struct off_cpu_state *state = stage->state;
	size_t cursor = 0;

	for (struct record *wait; (wait = off_cpu__settle_next(&state->threads, time, &cursor));)
		pass_wait(stage, wait);
}

static void renew(struct stage *stage)
{
	struct off_cpu_state *state = stage->state;

	off_cpu__trim(&state->threads);
}

static void deinit(struct stage *stage)
{
	struct off_cpu_state *state = stage->state;

	off_cpu__deinit(&state->threads);
}

const struct stage_type off_cpu_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct off_cpu_state),
	.prepare = prepare,
	.enable = enable,
	.take = take,
	.flush = flush,
	.renew = renew,
	.deinit = deinit,
};
