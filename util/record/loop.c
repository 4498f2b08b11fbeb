#include "util/record/loop.h"

#include "util/base/clock.h"

/* The target's signals do not end a caller's own wait, so it must not be long. */
#define LONGEST_OWN_WAIT (100 * NSEC_PER_MSEC)

static uint64_t after(uint64_t duration)
{
	return duration ? clock__now() + duration : NEVER;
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

struct error *sampling_loop__run(const struct sampling_loop *loop, enum target_state *state)
{
	uint64_t enable_time = after(loop->delay), due = after(loop->first_period ?: loop->period);

	do {
		enum loop_request request = LOOP_GO_ON;

		*state = await_batch(loop, MIN(enable_time, due), &request);
		if (is_over(*state)) {
			sampler__stop(loop->sampler);
		} else if (clock__now() >= enable_time) {
			sampler__enable(loop->sampler);
			enable_time = NEVER;
		}
		TRY(read_batch(loop, &request));
		if (request == LOOP_QUIT)
			return NULL;
		if (*state != TARGET_RUNNING || request == LOOP_END_PERIOD || clock__now() >= due) {
			TRY(end_period(loop, is_over(*state)));
			due = after(loop->period);
		}
	} while (!is_over(*state));
	return NULL;
}
