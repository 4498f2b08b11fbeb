#include "util/record/counting.h"

#include <math.h>
#include <sys/resource.h>

#include "util/base/clock.h"

/* The sum of a counter's handles. */
struct reading {
	struct event_count count;
	uint64_t time_elsewhere; /* for which its tasks were counted on other kinds of core */
};

struct session {
	struct counting *counting;
	struct feedback *feedback;
	counts_listener *listener;
	void *context;
	struct counts counts;
	VEC(struct reading) last_readings; /* one for each counter */
	uint64_t start_time, last_time;
	bool interrupted;
};

void mean__add(struct mean *mean, double number)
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
		mean__add(&counter->count,
			  (double)reading->value * counter->evsel->scale * (enabled / running));
	else if (!reading->time_enabled) /* its tasks never ran */
		mean__add(&counter->count, 0);
}

static void session__deinit(struct session *session)
{
	vec__free(&session->counts.counters);
	vec__free(&session->last_readings);
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

static bool has_handle_for(const struct evsel *evsel, const struct core_kind *core)
{
	vec__for_each(handle, &evsel->handles)
		if (handle->core == core)
			return true;
	return false;
}

static void add_counters(struct session *session, const struct evsel *evsel)
{
	struct counts *counts = &session->counts;
	size_t before = counts->counters.len;

	if (session->counting->per_cpu) {
		vec__for_each(handle, &evsel->handles)
			vec__push(&counts->counters,
				  (struct counter){ .evsel = evsel, handle->cpu, handle->core });
	} else {
		vec__for_each(core, &session->counting->events.cores)
			if (has_handle_for(evsel, core) &&
			    evsel__counts_on(evsel, core->cpus.items[0]))
				vec__push(&counts->counters,
					  (struct counter){ .evsel = evsel, -1, core });
	}
	if (counts->counters.len == before)
		vec__push(&counts->counters, (struct counter){ .evsel = evsel, .cpu = -1 });
}

static struct error *open_events(struct session *session, const struct target *target)
{
	SCOPED(event_scope) struct event_scope scope = { .allow_unsupported = true };
	struct evlist *events = &session->counting->events;

	if (session->counting->per_cpu && !target__is_system_wide(target))
		return error__new("-A shows each CPU, so it needs -a or -C");
	evlist__close(events);
	vec__for_each(evsel, &events->events) {
		target__configure(target, &evsel->attr, evlist__is_leader(events, evsel));
		evsel->attr.enable_on_exec &= !session->counting->delay_ms && !evsel->taskless;
		evsel->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
					  PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
	target__scope(target, TARGET_COUNT, &scope);
	TRY(evlist__open(events, &scope, session->feedback));
	if (!session->counts.counters.len)
		vec__for_each(evsel, &events->events)
			add_counters(session, evsel);
	session->last_readings.len = 0;
	vec__extend(&session->last_readings, session->counts.counters.len);
	return NULL;
}

static struct error *sum_handles(const struct counter *counter, struct reading *sum)
{
	struct event_count part;

	vec__for_each(handle, &counter->evsel->handles) {
		if (counter->cpu >= 0 && handle->cpu != counter->cpu)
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
static struct error *read_counter(struct counter *counter, struct reading *last)
{
	struct reading now = { 0 };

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

static struct error *take_readings(struct session *session)
{
	struct counts *counts = &session->counts;
	uint64_t now = clock__now();

	for (size_t i = 0; i < counts->counters.len; i++)
		TRY(read_counter(&counts->counters.items[i], &session->last_readings.items[i]));
	mean__add(&counts->elapsed, seconds(now - session->last_time));
	counts->since_start = seconds(now - session->start_time);
	session->last_time = now;
	if (!session->counting->interval_ms)
		return NULL;

	session->listener(session->context, counts);
	counts->elapsed = (struct mean){ 0 };
	vec__for_each(counter, &counts->counters)
		*counter = (struct counter){ .evsel = counter->evsel, counter->cpu, counter->core };
	return NULL;
}

static uint64_t after(uint64_t time, unsigned int milliseconds)
{
	return milliseconds ? time + milliseconds * NSEC_PER_MSEC : NEVER;
}

static struct error *start(struct session *session, struct target *target)
{
	const struct counting *counting = session->counting;

	if (counting->delay_ms) {
		TRY(target__start(target, session->feedback));
		target__wait(target, -1, after(clock__now(), counting->delay_ms));
	}
	session->start_time = session->last_time = clock__now();
	evlist__enable(&counting->events);
	return counting->delay_ms ? NULL : target__start(target, session->feedback);
}

static struct error *follow(struct session *session, struct target *target, bool *timed_out)
{
	unsigned int interval_ms = session->counting->interval_ms;
	uint64_t end = after(session->start_time, session->counting->timeout_ms);
	uint64_t next = after(session->start_time, interval_ms);
	enum target_state state;

	while ((state = target__wait(target, -1, MIN(next, end))) == TARGET_RUNNING && next < end) {
		TRY(take_readings(session));
		while (next <= session->last_time)
			next = after(next, interval_ms);
	}
	*timed_out = state == TARGET_RUNNING;
	session->interrupted = state == TARGET_INTERRUPTED;
	evlist__disable(&session->counting->events);
	return take_readings(session);
}

static double difference(struct timeval later, struct timeval earlier)
{
	return (double)(later.tv_sec - earlier.tv_sec) +
	       (double)(later.tv_usec - earlier.tv_usec) * NSEC_PER_USEC / NSEC_PER_SEC;
}

static struct error *run_once(struct session *session, int *status)
{
	AUTO(target) struct target *target = NULL;
	struct rusage before, now;
	bool timed_out;

	getrusage(RUSAGE_CHILDREN, &before);
	TRY(target__new(&session->counting->target, &target));
	TRY(open_events(session, target));
	TRY(start(session, target));
	TRY(follow(session, target, &timed_out));

	int outcome = target__finish(target);

	if (outcome && !timed_out)
		*status = outcome;
	if (target__enables_on_exec(target)) {
		getrusage(RUSAGE_CHILDREN, &now);
		mean__add(&session->counts.user, difference(now.ru_utime, before.ru_utime));
		mean__add(&session->counts.system, difference(now.ru_stime, before.ru_stime));
	}
	return NULL;
}

struct error *counting__run(struct counting *counting, struct feedback *feedback,
			    counts_listener *listener, void *context, int *status)
{
	SCOPED(session)
	struct session session = { counting, feedback, listener, .context = context };

	for (unsigned int run = 0; run < counting->runs && !session.interrupted; run++)
		TRY(run_once(&session, status));
	if (!counting->interval_ms)
		listener(context, &session.counts);
	return NULL;
}
