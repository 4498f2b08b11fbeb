#include "util/record/timelines.h"

#include "util/record/kept.h"

enum { IDLE_TID = 0 };

/* A waker that is this early found the thread still on its way to sleep. */
#define LONGEST_WAY_TO_SLEEP NSEC_PER_MSEC

/* How sure we are of a timeline's state. */
enum certainty {
	UNSEEN,
	EXITED, /* it leaves its CPU once more, never to return */
	/* By a fork or an exec, which are also reported for threads that we do not sample. */
	ANNOUNCED,
	PRESUMED, /* from /proc */
	SEEN,
};

struct thread_timeline {
	uint32_t pid, tid, cpu;
	enum certainty certainty;
	enum thread_state state;
	uint64_t since; /* its time up to here is accounted for */
	uint64_t unsampled; /* time on a CPU that no sample has taken yet */
	uint64_t woken_while_running; /* when, since it last got a CPU; or 0 */
	bool has_run;

	bool has_stack;
	struct kept_record stack;
	uint64_t lock;
};

static struct thread_timeline *timeline_of(struct timelines *timelines, uint32_t pid, uint32_t tid)
{
	uint64_t index = u64_map__get_or_add(&timelines->by_tid, tid, timelines->threads.len);
	struct thread_timeline *timeline = index < timelines->threads.len ?
						   &timelines->threads.items[index] :
						   vec__extend(&timelines->threads, 1);

	timeline->pid = pid;
	timeline->tid = tid;
	return timeline;
}

static struct thread_timeline *find(struct timelines *timelines, uint32_t tid)
{
	const uint64_t *index = u64_map__find(&timelines->by_tid, tid);

	return index ? &timelines->threads.items[*index] : NULL;
}

static bool is_thread(uint32_t tid)
{
	return tid != IDLE_TID && tid != RECORD_UNKNOWN;
}

static void begin(struct thread_timeline *timeline, enum certainty certainty,
		  enum thread_state state, uint64_t time)
{
	timeline->certainty = certainty;
	timeline->state = state;
	timeline->since = time;
	timeline->has_stack = false;
	timeline->woken_while_running = 0;
}

static void tell(struct timelines *timelines, const struct thread_timeline *timeline,
		 struct stretch stretch)
{
	stretch.pid = timeline->pid;
	stretch.tid = timeline->tid;
	stretch.cpu = timeline->cpu;
	stretch.end = timeline->since;
	if (stretch.length)
		timelines->listener(timelines->context, &stretch);
}

static void tell_unsampled(struct timelines *timelines, struct thread_timeline *timeline)
{
	tell(timelines, timeline,
	     (struct stretch){ THREAD_RUNNING, .length = timeline->unsampled });
	timeline->unsampled = 0;
}

/* Accounts for the time up to @time, in the current state. */
static void advance(struct timelines *timelines, struct thread_timeline *timeline, uint64_t time,
		    const struct waker *waker)
{
	uint64_t length = time - MIN(time, timeline->since);

	timeline->since = time;
	if (timeline->state == THREAD_RUNNING) {
		timeline->unsampled += length;
		return;
	}
	tell(timelines, timeline,
	     (struct stretch){
		     timeline->state,
		     .length = length,
		     .stack = timeline->has_stack ? &timeline->stack.record : NULL,
		     .is_first = !timeline->has_run,
		     .lock = timeline->state == THREAD_BLOCKED ? timeline->lock : 0,
		     .waker = waker,
	     });
}

/* The timeline of a thread that @record shows on a CPU, brought up to then; NULL if it has none. */
static struct thread_timeline *see_running(struct timelines *timelines, const struct record *record)
{
	if (!is_thread(record->tid))
		return NULL;

	struct thread_timeline *timeline = timeline_of(timelines, record->pid, record->tid);

	if (timeline->certainty == EXITED)
		return NULL;
	if (timeline->certainty == PRESUMED) {
		begin(timeline, SEEN, THREAD_RUNNING, timeline->since);
	} else if (timeline->certainty == UNSEEN || timeline->state != THREAD_RUNNING) {
		timelines->unpaired += timeline->certainty == SEEN;
		begin(timeline, SEEN, THREAD_RUNNING, record->time);
	}
	timeline->certainty = SEEN;
	timeline->has_run = true;
	timeline->cpu = record->cpu;
	advance(timelines, timeline, record->time, NULL);
	return timeline;
}

static void limit_unsampled(struct timelines *timelines, struct thread_timeline *timeline)
{
	if (timeline->unsampled > timelines->longest_unsampled)
		tell_unsampled(timelines, timeline);
}

void timelines__add(struct timelines *timelines, uint32_t pid, uint32_t tid,
		    enum thread_state state)
{
	struct thread_timeline *timeline = timeline_of(timelines, pid, tid);

	begin(timeline, PRESUMED, state, timelines->start_time);
	timeline->has_run = true;
	timeline->lock = 0;
}

static void keep_stack(struct thread_timeline *timeline, const struct record *sample, uint64_t lock)
{
	struct record bare = *sample;

	bare.sample.user_stack_size = 0;
	bare.sample.user_regs_mask = 0;
	kept_record__set(&timeline->stack, &bare);
	timeline->has_stack = true;
	timeline->lock = lock;
}

void timelines__locate(struct timelines *timelines, const struct record *sample)
{
	struct thread_timeline *timeline = find(timelines, sample->tid);

	if (!timeline || timeline->certainty != PRESUMED)
		return;
	timeline->state = THREAD_BLOCKED;
	keep_stack(timeline, sample, 0);
}

void timelines__hold(struct timelines *timelines, const struct record *sample, uint64_t lock)
{
	struct thread_timeline *timeline = see_running(timelines, sample);

	if (timeline)
		keep_stack(timeline, sample, lock);
}

void timelines__sample(struct timelines *timelines, const struct record *sample, uint64_t most)
{
	struct thread_timeline *timeline = see_running(timelines, sample);

	if (!timeline)
		return;

	uint64_t length = MIN(timeline->unsampled, most);

	timeline->unsampled -= length;
	tell(timelines, timeline,
	     (struct stretch){ THREAD_RUNNING, .length = length, .stack = sample });
	limit_unsampled(timelines, timeline);
}

static void switch_out(struct timelines *timelines, const struct record *record)
{
	struct thread_timeline *timeline = see_running(timelines, record);

	if (!timeline)
		return;
	limit_unsampled(timelines, timeline);
	timeline->state = record->context_switch.preempted ? THREAD_RUNNABLE : THREAD_BLOCKED;
	if (!timeline->has_stack)
		timeline->lock = 0;
}

static void switch_in(struct timelines *timelines, const struct record *record)
{
	struct thread_timeline *timeline = timeline_of(timelines, record->pid, record->tid);
	uint64_t woken = timeline->woken_while_running;

	if (timeline->certainty == EXITED)
		return;
	if (timeline->state == THREAD_BLOCKED && woken &&
	    timeline->since < woken + LONGEST_WAY_TO_SLEEP)
		timeline->state = THREAD_RUNNABLE;
	timeline->cpu = record->cpu;
	if (timeline->state != THREAD_RUNNING && timeline->certainty != UNSEEN)
		advance(timelines, timeline, record->time, NULL);
	else
		timelines->unpaired += timeline->certainty == SEEN;
	begin(timeline, SEEN, THREAD_RUNNING, record->time);
	timeline->has_run = true;
}

static void wake(struct timelines *timelines, const struct record *record)
{
	struct thread_timeline *timeline = find(timelines, record->tid);

	if (!timeline || timeline->certainty < PRESUMED)
		return;
	if (timeline->state == THREAD_RUNNING)
		timeline->woken_while_running = record->time;
	if (timeline->state != THREAD_BLOCKED)
		return;
	advance(timelines, timeline, MAX(record->time, timeline->since), record->waker);
	timeline->state = THREAD_RUNNABLE;
	timeline->certainty = SEEN;
}

static void cut(struct timelines *timelines, struct thread_timeline *timeline, uint64_t time)
{
	if (timeline->certainty >= PRESUMED && time > timeline->since)
		advance(timelines, timeline, time, NULL);
	tell_unsampled(timelines, timeline);
}

static void end(struct timelines *timelines, struct thread_timeline *timeline, uint64_t time)
{
	if (timeline->certainty == PRESUMED || timeline->state == THREAD_RUNNING) {
		timeline->state = THREAD_RUNNING;
		cut(timelines, timeline, time);
	}
	tell_unsampled(timelines, timeline);
	kept_record__deinit(&timeline->stack);
	begin(timeline, EXITED, THREAD_RUNNING, time);
}

static void announce(struct timelines *timelines, const struct record *record,
		     enum thread_state state)
{
	struct thread_timeline *timeline = timeline_of(timelines, record->pid, record->tid);

	if (timeline->certainty > ANNOUNCED)
		return;
	if (timelines->start_time && record->time >= timelines->start_time)
		begin(timeline, ANNOUNCED, state, record->time);
	else
		timeline->certainty = UNSEEN;
	timeline->has_run = state == THREAD_RUNNING;
}

/* A thread that calls exec takes over the id of its leader, which has exited by then. */
static void follow_exec(struct timelines *timelines, const struct record *record)
{
	if (timeline_of(timelines, record->pid, record->tid)->certainty == EXITED)
		vec__for_each(other, &timelines->threads)
			if (other->pid == record->pid)
				end(timelines, other, record->time);
	announce(timelines, record, THREAD_RUNNING);
}

static void forget_states(struct timelines *timelines)
{
	vec__for_each(timeline, &timelines->threads) {
		if (timeline->certainty == EXITED)
			continue;
		timelines->unpaired += timeline->certainty >= PRESUMED;
		timeline->certainty = UNSEEN;
	}
}

void timelines__follow(struct timelines *timelines, const struct record *record)
{
	if (record->kind == RECORD_LOST && record->lost.switches)
		forget_states(timelines);
	if (!is_thread(record->tid))
		return;
	if (record->kind == RECORD_SWITCH)
		(record->context_switch.out ? switch_out : switch_in)(timelines, record);
	else if (record->kind == RECORD_WAKING)
		wake(timelines, record);
	else if (record->kind == RECORD_FORK && !record->fork.synthesized)
		announce(timelines, record, THREAD_RUNNABLE);
	else if (record->kind == RECORD_COMM && record->comm.exec)
		follow_exec(timelines, record);
	else if (record->kind == RECORD_EXIT)
		end(timelines, timeline_of(timelines, record->pid, record->tid), record->time);
}

void timelines__cut(struct timelines *timelines, uint64_t time)
{
	vec__for_each(timeline, &timelines->threads)
		cut(timelines, timeline, time);
}

void timelines__trim(struct timelines *timelines)
{
	size_t count = timelines->threads.len;

	timelines->threads.len = 0;
	u64_map__deinit(&timelines->by_tid);
	for (size_t i = 0; i < count; i++) {
		struct thread_timeline timeline = timelines->threads.items[i];

		if (timeline.certainty != EXITED)
			*timeline_of(timelines, timeline.pid, timeline.tid) = timeline;
	}
}

void timelines__deinit(struct timelines *timelines)
{
	vec__for_each(timeline, &timelines->threads)
		kept_record__deinit(&timeline->stack);
	vec__free(&timelines->threads);
	u64_map__deinit(&timelines->by_tid);
}
