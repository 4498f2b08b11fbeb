#include "util/record/counting.h"

#include <math.h>
#include <sys/resource.h>

#include "util/base/clock.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/record/control.h"

/* The sum of a counter's handles. */
struct counter_reading {
	struct event_count count;
	uint64_t time_elsewhere; /* for which its tasks were counted on other kinds of core */
};

struct counting_run {
	struct counting *counting;
	struct feedback *feedback;
	counts_listener *listener;
	void *context;
	struct counted_parts parts;
	struct counts counts;
	VEC(struct counter_reading) last_readings; /* one for each counter */
	struct control *control; /* or NULL */
	uint64_t start_time, last_time;
	/* Elapsed time leaves out the pauses. These add up the rest, to the last switch or reading.
	 */
	uint64_t enabled_since; /* 0 in a pause */
	uint64_t time_switched, time_read;
	bool interrupted;
};

static void mean__add(struct mean *mean, double number)
{
	double before = number - mean->value;

	mean->value += before / (double)++mean->count;
	mean->squares += before * (number - mean->value);
}

double mean__error(const struct mean *mean)
{
	double count = (double)mean->count;

	return count > 1 ? sqrt(mean->squares / (count - 1) / count) : 0;
}

void counter__add(struct counter *counter, const struct event_count *reading)
{
	double enabled = (double)reading->time_enabled, running = (double)reading->time_running;

	mean__add(&counter->time_enabled, enabled);
	mean__add(&counter->time_running, running);
	if (reading->time_running)
		mean__add(&counter->count, (double)reading->value * counter->evsel->scale *
						   (counter->unscaled ? 1 : enabled / running));
	else if (!reading->time_enabled) /* its tasks never ran */
		mean__add(&counter->count, 0);
}

static void counting_run__deinit(struct counting_run *session)
{
	vec__free(&session->counts.counters);
	vec__free(&session->counts.runs);
	vec__free(&session->last_readings);
	control__free(session->control);
	counted_parts__deinit(&session->parts);
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

static bool has_handle_for(const struct evsel *evsel, const struct counted_part *part,
			   const struct core_kind *core)
{
	vec__for_each(handle, &evsel->handles)
		if (handle->core == core && counted_part__has(part, handle))
			return true;
	return false;
}

static void add_counter(struct counting_run *session, const struct evsel *evsel,
			const struct counted_part *part, const struct core_kind *core)
{
	vec__push(&session->counts.counters,
		  (struct counter){ evsel, part, core, .unscaled = session->counting->unscaled });
}

static bool is_chosen(const struct counting *counting, const struct core_kind *core)
{
	const char *name = counting->core_kind;

	return !name || !strcmp(core->pmu, name) ||
	       (text__starts_with(core->pmu, "cpu_") && !strcmp(core->pmu + strlen("cpu_"), name));
}

static struct error *check_core_kind(const struct counting *counting)
{
	vec__for_each(core, &counting->events.cores)
		if (is_chosen(counting, core))
			return NULL;
	return counting->core_kind ?
		       error__new("--cputype: no event is counted on a kind of core called '%s'",
				  counting->core_kind) :
		       NULL;
}

static void add_counters_in(struct counting_run *session, const struct evsel *evsel,
			    const struct counted_part *part)
{
	if (has_handle_for(evsel, part, NULL))
		add_counter(session, evsel, part, NULL);
	vec__for_each(core, &session->counting->events.cores)
		if (has_handle_for(evsel, part, core) && is_chosen(session->counting, core) &&
		    evsel__counts_on(evsel, core->cpus.items[0]))
			add_counter(session, evsel, part, core);
}

static void add_counters(struct counting_run *session, const struct evsel *evsel)
{
	size_t before = session->counts.counters.len;

	if (!session->parts.len)
		add_counters_in(session, evsel, NULL);
	else if (!evsel->own_time)
		vec__for_each(part, &session->parts)
			add_counters_in(session, evsel, part);
	if (session->counts.counters.len == before)
		add_counter(session, evsel, NULL, NULL);
}

static struct error *check_breakdown(const struct counting *counting, const struct target *target)
{
	enum breakdown kind = counting->breakdown;

	if (kind == BREAKDOWN_CPU && !target__is_system_wide(target))
		return error__new("-A shows each CPU, so it needs -a or -C");
	if (breakdown__sums_cpus(kind) && !target__is_system_wide(target))
		return error__new("--per-%s sums CPUs, so it needs -a or -C",
				  breakdown__name(kind));
	if (kind == BREAKDOWN_THREAD &&
	    (counting->runs > 1 || !(counting->target.pids.len || counting->target.tids.len)))
		return error__new(
			"--per-thread needs -p or -t, and no -r; for a command's threads, "
			"record it and use 'report --sort tid'");
	return NULL;
}

static struct error *open_events(struct counting_run *session, const struct target *target)
{
	SCOPED(event_scope) struct event_scope scope = { .allow_unsupported = true };
	struct evlist *events = &session->counting->events;

	TRY(check_breakdown(session->counting, target));
	evlist__close(events);
	vec__for_each(evsel, &events->events) {
		target__configure(target, &evsel->attr, evlist__is_leader(events, evsel));
		evsel->attr.enable_on_exec &= !session->counting->delay && !evsel->taskless;
		evsel->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
					  PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
	target__scope(target, TARGET_COUNT, &scope);
	TRY(evlist__open(events, &scope, session->feedback));
	TRY(check_core_kind(session->counting));
	if (!session->counts.counters.len) {
		counted_parts__find(&session->parts, session->counting->breakdown, events);
		vec__for_each(evsel, &events->events)
			add_counters(session, evsel);
	}
	session->last_readings.len = 0;
	vec__extend(&session->last_readings, session->counts.counters.len);
	return NULL;
}

static struct error *sum_handles(const struct counter *counter, struct counter_reading *sum)
{
	struct event_count part;

	vec__for_each(handle, &counter->evsel->handles) {
		if (!counted_part__has(counter->part, handle))
			continue;
		TRY(evsel__read(counter->evsel, handle, &part));
		if (handle->core == counter->core) {
			sum->count.value += part.value;
			sum->count.time_enabled += part.time_enabled;
			sum->count.time_running += part.time_running;
		} else if (handle->cpu < 0) {
			sum->time_elsewhere += part.time_running;
		}
	}
	return NULL;
}

/* Adds what was counted since the @last reading. */
static struct error *read_counter(struct counter *counter, struct counter_reading *last)
{
	struct counter_reading now = { 0 };

	TRY(sum_handles(counter, &now));

	struct event_count gain = {
		.value = now.count.value - last->count.value,
		.time_enabled = now.count.time_enabled - last->count.time_enabled,
		.time_running = now.count.time_running - last->count.time_running,
	};
	double running = (double)gain.time_running;
	double elsewhere = (double)(now.time_elsewhere - last->time_elsewhere);

	/* To the kernel, an event is enabled even while its task is on another kind of core. */
	if (elsewhere > 0)
		gain.time_enabled =
			MAX((uint64_t)((double)gain.time_enabled * running / (running + elsewhere)),
			    gain.time_running);
	counter__add(counter, &gain);
	*last = now;
	return NULL;
}

static void add_own_time(struct counts *counts, enum own_time kind, uint64_t nanoseconds)
{
	uint64_t ran = MAX(nanoseconds, 1); /* or a time of 0 would read as not counted */

	vec__for_each(counter, &counts->counters)
		if (counter->evsel->own_time == kind)
			counter__add(counter, &(struct event_count){ nanoseconds, ran,
								     .time_running = ran });
}

static uint64_t time_enabled(const struct counting_run *session, uint64_t now)
{
	return session->time_switched + (session->enabled_since ? now - session->enabled_since : 0);
}

static struct error *read_counters(struct counting_run *session, uint64_t now)
{
	struct counts *counts = &session->counts;
	uint64_t elapsed = time_enabled(session, now) - session->time_read;

	for (size_t i = 0; i < counts->counters.len; i++)
		if (!counts->counters.items[i].evsel->own_time)
			TRY(read_counter(&counts->counters.items[i],
					 &session->last_readings.items[i]));
	add_own_time(counts, OWN_TIME_ELAPSED, elapsed);
	mean__add(&counts->elapsed, seconds(elapsed));
	session->time_read += elapsed;
	counts->since_start = seconds(now - session->start_time);
	session->last_time = now;
	return NULL;
}

static struct error *take_readings(struct counting_run *session)
{
	struct counts *counts = &session->counts;

	TRY(read_counters(session, clock__now()));
	if (!session->counting->interval_ms)
		return NULL;

	counts->is_interval = true;
	session->listener(session->context, counts);
	counts->is_interval = false;
	counts->elapsed = (struct mean){ 0 };
	vec__for_each(counter, &counts->counters)
		counter->count = counter->time_enabled = counter->time_running = (struct mean){ 0 };
	return NULL;
}

/* The events have stopped, so one reading from the start gives the sum of all intervals. */
static struct error *sum_intervals(struct counting_run *session)
{
	vec__for_each(reading, &session->last_readings)
		*reading = (struct counter_reading){ 0 };
	session->time_read = 0;
	return read_counters(session, session->last_time);
}

static uint64_t after(uint64_t time, unsigned int milliseconds)
{
	return milliseconds ? time + milliseconds * NSEC_PER_MSEC : NEVER;
}

static struct error *start(struct counting_run *session, struct target *target)
{
	uint64_t delay = session->counting->delay;

	if (delay)
		TRY(target__start(target, session->feedback));
	if (delay && delay != NEVER)
		target__wait(target, -1, clock__now() + delay);
	session->start_time = session->last_time = clock__now();
	session->time_switched = session->time_read = 0;
	session->enabled_since = delay == NEVER ? 0 : session->start_time;
	if (delay != NEVER)
		evlist__enable(&session->counting->events);
	return delay ? NULL : target__start(target, session->feedback);
}

static void switch_events(struct counting_run *session, bool on)
{
	struct evlist *events = &session->counting->events;
	uint64_t now = clock__now();

	/* The exec is past, so it will not enable them again. */
	vec__for_each(evsel, &events->events)
		evsel->attr.enable_on_exec = false;
	(on ? evlist__enable : evlist__disable)(events);
	session->time_switched = time_enabled(session, now);
	session->enabled_since = on ? now : 0;
}

static void take_command(struct counting_run *session, struct target *target)
{
	enum control_command command;

	if (control__next(session->control, &command)) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			switch_events(session, command == CONTROL_ENABLE);
		else if (command == CONTROL_STOP)
			target__end(target);
		else if (command == CONTROL_SNAPSHOT)
			control__warn_of(session->control,
					 error__new("'snapshot' is for 'profiler record'"));
		control__acknowledge(session->control);
	}
}

static enum target_state wait_until(struct counting_run *session, struct target *target,
				    uint64_t deadline)
{
	struct control *control = session->control;

	for (;;) {
		enum target_state state = target__wait(target, control ? control__fd(control) : -1,
						       deadline);

		if (state != TARGET_RUNNING || !control || clock__now() >= deadline)
			return state;
		take_command(session, target);
	}
}

static struct error *follow(struct counting_run *session, struct target *target, bool *timed_out)
{
	unsigned int interval_ms = session->counting->interval_ms;
	uint64_t end = after(session->start_time, session->counting->timeout_ms);
	uint64_t next = after(session->start_time, interval_ms);
	enum target_state state;

	while ((state = wait_until(session, target, MIN(next, end))) == TARGET_RUNNING &&
	       next < end) {
		TRY(take_readings(session));
		while (next <= session->last_time)
			next = after(next, interval_ms);
	}
	*timed_out = state == TARGET_RUNNING;
	session->interrupted = state == TARGET_INTERRUPTED;
	evlist__disable(&session->counting->events);
	return take_readings(session);
}

static void add_cpu_time(struct counts *counts, enum own_time kind, struct timeval later,
			 struct timeval earlier)
{
	uint64_t spent = (later.tv_sec - earlier.tv_sec) * NSEC_PER_SEC +
			 (later.tv_usec - earlier.tv_usec) * NSEC_PER_USEC;

	mean__add(kind == OWN_TIME_USER ? &counts->user : &counts->system, seconds(spent));
	add_own_time(counts, kind, spent);
}

static struct error *run_helper(const struct words *command)
{
	SCOPED(subprocess) struct subprocess child = { 0 };

	if (!command->len)
		return NULL;
	TRY(subprocess__start(&child, (const char *const *)command->items, 0));

	int status = subprocess__wait(&child);

	return status ? error__new("%s failed with status %d", command->items[0], status) : NULL;
}

static struct error *run_once(struct counting_run *session, int *status)
{
	AUTO(target) struct target *target = NULL;
	struct rusage before, now;
	bool timed_out;

	getrusage(RUSAGE_CHILDREN, &before);
	TRY(target__new(&session->counting->target, &target));
	TRY(open_events(session, target));
	TRY(start(session, target));
	TRY(follow(session, target, &timed_out));
	vec__push(&session->counts.runs, session->counts.since_start);
	if (session->counting->interval_ms)
		TRY(sum_intervals(session));

	int outcome = target__finish(target);

	if (outcome && !timed_out)
		*status = outcome;
	if (target__enables_on_exec(target)) {
		getrusage(RUSAGE_CHILDREN, &now);
		add_cpu_time(&session->counts, OWN_TIME_USER, now.ru_utime, before.ru_utime);
		add_cpu_time(&session->counts, OWN_TIME_SYSTEM, now.ru_stime, before.ru_stime);
	}
	return NULL;
}

struct error *counting__run(struct counting *counting, struct feedback *feedback,
			    counts_listener *listener, void *context, int *status)
{
	SCOPED(counting_run)
	struct counting_run session = { counting, feedback, listener, .context = context };

	if (counting->control)
		TRY(error__wrap(control__open(counting->control, feedback, &session.control),
				"--control"));
	for (unsigned int run = 0; run < counting->runs && !session.interrupted; run++) {
		TRY(error__wrap(run_helper(&counting->before), "--pre"));
		if (counting->syncs)
			sync();
		TRY(run_once(&session, status));
		TRY(error__wrap(run_helper(&counting->after), "--post"));
	}
	if (!counting->interval_ms || counting->summary)
		listener(context, &session.counts);
	return NULL;
}
