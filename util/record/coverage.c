/* The stage that keeps the header's coverage up to date. It changes no record. */
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/record/procfs.h"
#include "util/record/stage.h"

/* Each since the recording began. */
struct cpu_account {
	uint64_t cpu_time;
	uint64_t counted, sampled; /* in the timer's own unit */
	uint64_t exits;
};

struct coverage_state {
	uint32_t timer; /* the first event that follows CPU time; or NO_HANDLE */
	struct cpu_account now, file_start;
	uint64_t paused_since; /* or 0 */
	bool warned_of_setuid;
	struct coverage latest; /* of the current file */
};

static struct error *start(struct stage *stage)
{
	struct coverage_state *state = stage->state;

	state->latest.kind = stage->context->header->coverage.kind;
	state->timer = state->latest.kind == COVERS_CPUS ?
			       NO_HANDLE :
			       sampling__timer(stage->context->sampling);
	return NULL;
}

static void enable(struct stage *stage)
{
	struct coverage_state *state = stage->state;

	state->latest.start_time = clock__now();
}

/* The kernel reports an exit when it stops measuring. The target warns of its own command. */
static void follow_exit(struct stage *stage, const struct record *record)
{
	struct coverage_state *state = stage->state;
	struct task_status status;
	char comm[COMM_SIZE];

	state->now.exits++;
	if (state->latest.kind == COVERS_CPUS || state->warned_of_setuid ||
	    record->pid != record->tid || record->fork.parent_pid == (uint32_t)getpid() ||
	    !procfs__is_closed(record->pid) || !procfs__status(record->pid, &status) ||
	    status.exited || !procfs__comm(record->pid, comm))
		return;

	SCOPED(strbuf) struct strbuf name = { 0 };

	state->warned_of_setuid = true;
	feedback__warn(
		stage->context->feedback,
		"%s (%u) is setuid or unreadable, so the kernel will not let you measure it; run as root",
		text__printable(&name, comm), record->pid);
}

static void take(struct stage *stage, struct record *record)
{
	struct coverage_state *state = stage->state;

	if (record->kind == RECORD_SAMPLE && record->event == state->timer)
		state->now.sampled += record->sample.period;
	if (record->kind == RECORD_EXIT)
		follow_exit(stage, record);
	stage__pass(stage, record);
}

/* A descriptor's count includes those of the threads that inherited it. */
static void read_timer(const struct evsel *timer, struct cpu_account *account)
{
	struct event_count count;

	account->cpu_time = account->counted = 0;
	vec__for_each(handle, &timer->handles) {
		if (succeeded(evsel__read(timer, handle, &count))) {
			account->cpu_time += count.time_running;
			account->counted += count.value;
		}
	}
}

/*
 * Time also goes unsampled in a kernel that we may not sample, and in lost samples. Those have
 * their own warnings, so at most one period is put down to each exit.
 */
static void measure(struct coverage *coverage, const struct perf_event_attr *timer,
		    const struct cpu_account *from, const struct cpu_account *to)
{
	double counted = (double)(to->counted - from->counted);
	double sampled = (double)(to->sampled - from->sampled);

	coverage->cpu_time = to->cpu_time - from->cpu_time;
	coverage->exited_threads = to->exits - from->exits;
	coverage->unsampled_time = 0;
	if (counted <= sampled)
		return;

	double ns_per_count = (double)coverage->cpu_time / counted;
	double period = timer->freq ? (double)NSEC_PER_SEC / (double)timer->sample_freq :
				      (double)timer->sample_period * ns_per_count;

	coverage->unsampled_time = (uint64_t)MIN((counted - sampled) * ns_per_count,
						 period * (double)coverage->exited_threads);
}

static void count_pause(struct coverage_state *state, uint64_t time)
{
	struct paused_time pause = { state->paused_since, time, time - state->paused_since };

	if (!state->paused_since || time <= state->paused_since)
		return;
	paused_time__add(&state->latest.paused, &pause);
	state->paused_since = time;
}

static void follow_pause(struct stage *stage, uint64_t time, bool starts)
{
	struct coverage_state *state = stage->state;

	count_pause(state, time);
	state->paused_since = starts ? time : 0;
}

static void flush(struct stage *stage, uint64_t time)
{
	struct coverage_state *state = stage->state;
	const struct stage_context *context = stage->context;

	if (state->latest.start_time)
		state->latest.end_time = MAX(time, state->latest.start_time);
	count_pause(state, time);
	if (state->timer != NO_HANDLE) {
		const struct evsel *timer = &context->sampling->events.events.items[state->timer];

		read_timer(timer, &state->now);
		measure(&state->latest, &timer->attr, &state->file_start, &state->now);
	}
	context->header->coverage = state->latest;

	AUTO_FREE char *gap = context->stopped ? coverage__explain_unsampled(&state->latest) : NULL;

	if (gap)
		feedback__warn(context->feedback, "%s", gap);
}

static void renew(struct stage *stage)
{
	struct coverage_state *state = stage->state;

	state->file_start = state->now;
	state->latest = (struct coverage){ state->latest.kind,
					   .start_time = state->latest.end_time };
}

const struct stage_type coverage_stage = {
	.state_size = sizeof(struct coverage_state),
	.start = start,
	.enable = enable,
	.take = take,
	.pause = follow_pause,
	.flush = flush,
	.renew = renew,
};
