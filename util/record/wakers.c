/*
 * The tracepoint sched_waking fires in whatever wakes a thread, and that may be an interrupt or
 * another program. So it is opened in two ways: on all CPUs, with no stack, for the time of every
 * waking; and on the target, for the stacks of its own wakers. This stage comes before unwinding,
 * because most of those stacks wake nobody that we sample.
 */
#include "util/record/wakers.h"

#include "util/event/spec.h"
#include "util/event/trace-format.h"
#include "util/record/procfs.h"
#include "util/record/stage.h"

#define WAKING "sched:sched_waking"
#define LONGEST_EXIT (10 * NSEC_PER_SEC)

/* Every tracepoint has the byte common_flags after its type. */
enum { FLAGS_OFFSET = 2, IN_HARDIRQ = 0x08, IN_SOFTIRQ = 0x10 };

/* Stacks are the larger part of the cost, and few are deeper than this. */
enum { WAKER_STACK_COPY = 16 << 10 };

struct sleeper {
	enum {
		SLEEPER_UNKNOWN,
		SLEEPER_LISTED,
		SLEEPER_ON_CPU,
		SLEEPER_OFF_CPU,
		SLEEPER_WOKEN
	} state;
	uint32_t tid;
	/* A waking that is held back for its twin with the stack; @time is 0 if there is none. */
	uint64_t time;
	uint32_t waker_pid, waker_tid;
	bool in_softirq;
	uint64_t exit_time;
};

struct wakers {
	uint32_t anywhere_event, own_event, softirq_event;
	/* Tracepoints give the kernel's own ids. In a container, this pairs them with ours. */
	uint32_t pairing_event;
	struct u64_map by_kernel_tid;
	struct trace_formats *formats;

	VEC(struct sleeper) sleepers;
	struct u64_map by_tid;
	struct intern_table names;
	struct u64_map name_by_tid;
};

struct error *wakers__check(void)
{
	SCOPED(evlist) struct evlist trial = { 0 };
	AUTO_CLOSE int fd = -1;

	TRY(evlist__parse(&trial, WAKING));
	trial.events.items->attr.sample_type = PERF_SAMPLE_RAW;
	trial.events.items->attr.disabled = true;
	return event_attr__open_on_self(&trial.events.items->attr, -1, &fd);
}

static bool wanted(const struct sampling *sampling)
{
	return sampling->off_cpu && succeeded(wakers__check());
}

/* The kernel's frames are needed only to tell whose work a soft interrupt does. */
static struct error *add_own_event(struct sampling *sampling, bool in_softirq, uint32_t *event)
{
	TRY(sampling__add_input(sampling, WAKING, true, event));

	struct evsel *evsel = sampling__input(sampling, *event);

	evsel->filter = mem__printf("!(common_flags & %d) && %s(common_flags & %d)", IN_HARDIRQ,
				    in_softirq ? "" : "!", IN_SOFTIRQ);
	evsel->attr.exclude_callchain_kernel = !in_softirq;
	evsel->attr.exclude_callchain_user = true;
	evsel->attr.sample_stack_user = WAKER_STACK_COPY;
	return NULL;
}

static struct error *prepare(struct stage *stage)
{
	struct wakers *wakers = stage->state;
	struct sampling *sampling = stage->context->sampling;
	SCOPED(strbuf) struct strbuf data = { 0 };

	TRY(sampling__add_input(sampling, WAKING, false, &wakers->anywhere_event));
	sampling__input(sampling, wakers->anywhere_event)->taskless = true;
	TRY(add_own_event(sampling, false, &wakers->own_event));
	TRY(add_own_event(sampling, true, &wakers->softirq_event));
	if (!procfs__in_first_pid_namespace())
		TRY(sampling__add_input(sampling, "sched:sched_switch", false,
					&wakers->pairing_event));
	TRY(tracing_data__collect(&data, &sampling->inputs));
	return trace_formats__new(data.items, data.len, &wakers->formats);
}

static uint32_t field(struct stage *stage, const struct record *record, const char *name)
{
	const struct wakers *wakers = stage->state;
	uint64_t config = sampling__input(stage->context->sampling, record->event)->attr.config;
	struct trace_value value;

	trace_formats__read_field(wakers->formats, config, record->sample.raw,
				  record->sample.raw_size, name, &value);
	return value.number;
}

static struct sleeper *sleeper_of(struct wakers *wakers, uint32_t tid)
{
	uint64_t index = u64_map__get_or_add(&wakers->by_tid, tid, wakers->sleepers.len);

	if (index == wakers->sleepers.len)
		vec__push(&wakers->sleepers, (struct sleeper){ .tid = tid });
	return &wakers->sleepers.items[index];
}

/* NULL for the threads of other programs. */
static struct sleeper *find(struct wakers *wakers, uint32_t tid)
{
	const uint64_t *index = tid ? u64_map__find(&wakers->by_tid, tid) : NULL;

	return index && wakers->sleepers.items[*index].state ? &wakers->sleepers.items[*index] :
							       NULL;
}

static struct sleeper *find_woken(struct stage *stage, const struct record *record)
{
	struct wakers *wakers = stage->state;
	uint64_t tid = field(stage, record, "pid");
	const uint64_t *ours = wakers->pairing_event ? u64_map__find(&wakers->by_kernel_tid, tid) :
						       &tid;

	return ours ? find(wakers, *ours) : NULL;
}

/* A thread that exits wakes those that wait for it, after its events are gone. */
static const char *name_of(struct stage *stage, const struct waker *waker, uint64_t time)
{
	struct wakers *wakers = stage->state;
	uint32_t tid = waker->tid;
	const uint64_t *index = u64_map__find(&wakers->by_tid, tid);

	if (index && time - wakers->sleepers.items[*index].exit_time < LONGEST_EXIT)
		return machine__thread(stage->context->machine, waker->pid, tid)->comm;

	uint64_t *name = u64_map__at(&wakers->name_by_tid, tid);
	char comm[COMM_SIZE];

	if (!*name)
		*name = (uintptr_t)intern_table__keep(&wakers->names, procfs__comm(tid, comm) ?
									      comm :
									      "unknown process");
	return (const char *)(uintptr_t)*name;
}

static void pass_waking(struct stage *stage, struct sleeper *sleeper, uint64_t time,
			struct waker waker)
{
	struct record waking = { RECORD_WAKING, .tid = sleeper->tid, .time = time,
				 .waker = &waker };

	if (!waker.name && !waker.chain.length)
		waker.name = waker.in_softirq ? WAKER_INTERRUPT : name_of(stage, &waker, time);
	if (sleeper->state == SLEEPER_OFF_CPU)
		sleeper->state = SLEEPER_WOKEN;
	sleeper->time = 0;
	stage__pass(stage, &waking);
}

static void take_waking(struct stage *stage, const struct record *record)
{
	struct wakers *wakers = stage->state;
	struct sleeper *sleeper = find_woken(stage, record);

	if (!sleeper || sleeper->state == SLEEPER_WOKEN)
		return;

	const struct sleeper *own = find(wakers, record->tid);
	uint8_t flags = ((const uint8_t *)record->sample.raw)[FLAGS_OFFSET];
	struct waker waker = { record->pid, record->tid, .in_softirq = flags & IN_SOFTIRQ };
	struct machine *machine = stage->context->machine;

	if (flags & IN_HARDIRQ) {
		waker.name = WAKER_INTERRUPT;
	} else if (record->event != wakers->anywhere_event && own) {
		waker.chain = machine__callchain(machine,
						 machine__thread(machine, record->pid, record->tid),
						 record);
	} else if (own && own->state == SLEEPER_ON_CPU && sleeper->state == SLEEPER_OFF_CPU) {
		sleeper->time = record->time;
		sleeper->waker_pid = waker.pid;
		sleeper->waker_tid = waker.tid;
		sleeper->in_softirq = waker.in_softirq;
		return;
	}
	pass_waking(stage, sleeper, record->time, waker);
}

static void follow_switch(struct stage *stage, const struct record *record)
{
	struct sleeper *sleeper = sleeper_of(stage->state, record->tid);

	/* The twin with the stack was lost. */
	if (sleeper->time)
		pass_waking(stage, sleeper, sleeper->time,
			    (struct waker){ sleeper->waker_pid, sleeper->waker_tid,
					    .in_softirq = sleeper->in_softirq });
	sleeper->state = record->context_switch.out ? SLEEPER_OFF_CPU : SLEEPER_ON_CPU;
}

static void follow(struct stage *stage, struct record *record)
{
	struct wakers *wakers = stage->state;

	if (record->kind == RECORD_SWITCH)
		follow_switch(stage, record);
	else if (record->kind == RECORD_EXIT)
		*sleeper_of(wakers, record->tid) = (struct sleeper){ .tid = record->tid,
								     .exit_time = record->time };
	else if ((record->kind == RECORD_FORK || record->kind == RECORD_COMM) &&
		 !find(wakers, record->tid))
		sleeper_of(wakers, record->tid)->state = SLEEPER_LISTED;
	stage__pass(stage, record);
}

static void take(struct stage *stage, struct record *record)
{
	struct wakers *wakers = stage->state;

	if (record->kind != RECORD_SAMPLE)
		follow(stage, record);
	else if (record->event == wakers->anywhere_event || record->event == wakers->own_event ||
		 record->event == wakers->softirq_event)
		take_waking(stage, record);
	else if (wakers->pairing_event && record->event == wakers->pairing_event)
		*u64_map__at(&wakers->by_kernel_tid,
			     field(stage, record, "prev_pid")) = record->tid;
	else
		stage__pass(stage, record);
}

/* Ids are used again, so names are looked up afresh. */
static void renew(struct stage *stage)
{
	struct wakers *wakers = stage->state;
	size_t count = wakers->sleepers.len;

	wakers->sleepers.len = 0;
	u64_map__deinit(&wakers->by_tid);
	for (size_t i = 0; i < count; i++) {
		struct sleeper sleeper = wakers->sleepers.items[i];

		if (sleeper.state)
			*sleeper_of(wakers, sleeper.tid) = sleeper;
	}
	u64_map__deinit(&wakers->name_by_tid);
	intern_table__deinit(&wakers->names);
}

static void deinit(struct stage *stage)
{
	struct wakers *wakers = stage->state;

	trace_formats__free(wakers->formats);
	vec__free(&wakers->sleepers);
	u64_map__deinit(&wakers->by_tid);
	u64_map__deinit(&wakers->by_kernel_tid);
	u64_map__deinit(&wakers->name_by_tid);
	intern_table__deinit(&wakers->names);
}

const struct stage_type wakers_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct wakers),
	.prepare = prepare,
	.take = take,
	.renew = renew,
	.deinit = deinit,
};
