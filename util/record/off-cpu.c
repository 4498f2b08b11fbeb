#include "util/record/off-cpu.h"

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
	struct u64_vec chain;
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
	struct sample *held = &sleeper->sample.sample;

	if (sample->tid == IDLE_TID || sample->tid == RECORD_UNKNOWN ||
	    sleeper->state == SLEEPER_EXITED)
		return;
	sleeper->state = SLEEPER_LEAVING;
	sleeper->sample = *sample;
	start_in_user_space(&sleeper->sample);
	sleeper->chain.len = 0;
	vec__append(&sleeper->chain, held->callchain, held->callchain_length);
	held->callchain = sleeper->chain.items;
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
		vec__free(&sleeper->chain);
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
			sleeper->chain.items = NULL;
		}
	}
	off_cpu__deinit(off_cpu);
	*off_cpu = kept;
}

void off_cpu__deinit(struct off_cpu *off_cpu)
{
	vec__for_each(sleeper, &off_cpu->sleepers)
		vec__free(&sleeper->chain);
	vec__free(&off_cpu->sleepers);
	u64_map__deinit(&off_cpu->by_tid);
}
