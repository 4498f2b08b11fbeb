#include "util/record/loop.h"

#include "util/base/clock.h"

/* The target's signals do not end a caller's own wait, so it must not be long. */
#define LONGEST_OWN_WAIT (100 * NSEC_PER_MSEC)

static uint64_t after(uint64_t duration)
{
	return duration && duration != NEVER ? clock__now() + duration : NEVER;
}

static enum target_state await_batch(const struct sampling_loop *loop, uint64_t deadline,
				     enum loop_request *request)
{
	int fd = sampler__fd(loop->sampler);

	if (!loop->wait)
		return target__wait(loop->target, fd, deadline);
	*request = loop->wait(loop->context, fd, MIN(deadline, after(LONGEST_OWN_WAIT)));
	return *request == LOOP_QUIT ? TARGET_RUNNING : target__wait(loop->target, -1, 0);
}

static struct error *read_batch(const struct sampling_loop *loop, enum loop_request *request)
{
	TRY(sampler__read(loop->sampler, loop->sink));
	return loop->end_batch ? loop->end_batch(loop->context, request) : NULL;
}

static struct error *end_period(const struct sampling_loop *loop, bool last)
{
	TRY(sampler__flush(loop->sampler, loop->sink));
	return loop->end_period(loop->context, last);
}

static bool is_over(enum target_state state)
{
	return state == TARGET_ENDED || state == TARGET_INTERRUPTED;
}

/* The times at which something is to happen; each may be NEVER. */
struct schedule {
	uint64_t start, period_end;
	/* On the records' clock: a snapshot must hold all that came before it was asked for. */
	uint64_t snapshot;
	size_t switched; /* how many of the loop's switches are done */
	bool owes_ack; /* for that snapshot; later commands wait for it */
};

static uint64_t next_switch(const struct sampling_loop *loop, const struct schedule *schedule)
{
	uint64_t delay = schedule->switched < loop->switches.len ?
				 loop->switches.items[schedule->switched] :
				 NEVER;

	return delay == NEVER ? NEVER : schedule->start + delay;
}

static void obey(const struct sampling_loop *loop, enum control_command command,
		 struct schedule *schedule)
{
	switch (command) {
	case CONTROL_ENABLE:
		sampler__enable(loop->sampler);
		schedule->switched = loop->switches.len;
		break;
	case CONTROL_DISABLE:
		sampler__pause(loop->sampler);
		schedule->switched = loop->switches.len;
		break;
	case CONTROL_SNAPSHOT:
		schedule->owes_ack = loop->takes_snapshots;
		if (loop->takes_snapshots)
			schedule->snapshot = clock__now();
		else
			control__warn_of(
				loop->control,
				error__new("'snapshot' needs --overwrite or --switch-output"));
		break;
	case CONTROL_STOP:
		target__end(loop->target);
		break;
	case CONTROL_PING:
		break;
	}
}

/* One at a time, so that a flood of them cannot keep the records waiting. */
static void take_command(const struct sampling_loop *loop, struct schedule *schedule)
{
	enum control_command command;

	if (!schedule->owes_ack && control__next(loop->control, &command)) {
		obey(loop, command, schedule);
		if (!schedule->owes_ack)
			control__acknowledge(loop->control);
	}
	target__watch(loop->target, schedule->owes_ack ? -1 : control__fd(loop->control));
}

static struct error *end_period_if_due(const struct sampling_loop *loop, bool is_wanted, bool last,
				       struct schedule *schedule)
{
	bool has_snapshot = last || sampler__time(loop->sampler) >= schedule->snapshot;

	if (!has_snapshot && !is_wanted && clock__now() < schedule->period_end)
		return NULL;
	TRY(end_period(loop, last));
	schedule->period_end = after(loop->period);
	if (!has_snapshot)
		return NULL;
	if (schedule->owes_ack)
		control__acknowledge(loop->control);
	schedule->snapshot = NEVER;
	schedule->owes_ack = false;
	return NULL;
}

struct error *sampling_loop__run(const struct sampling_loop *loop, enum target_state *state)
{
	struct schedule schedule = { clock__now(), after(loop->first_period ?: loop->period),
				     .snapshot = NEVER };

	do {
		enum loop_request request = LOOP_GO_ON;

		if (loop->control)
			take_command(loop, &schedule);
		*state = await_batch(loop, MIN(next_switch(loop, &schedule), schedule.period_end),
				     &request);
		if (is_over(*state))
			sampler__stop(loop->sampler);
		else if (clock__now() >= next_switch(loop, &schedule))
			(schedule.switched++ % 2 ? sampler__pause : sampler__enable)(loop->sampler);
		if (*state == TARGET_GOT_SIGUSR2)
			schedule.snapshot = MIN(schedule.snapshot, clock__now());
		TRY(read_batch(loop, &request));
		if (request == LOOP_QUIT)
			return NULL;
		TRY(end_period_if_due(loop, request == LOOP_END_PERIOD, is_over(*state),
				      &schedule));
	} while (!is_over(*state));
	return NULL;
}
