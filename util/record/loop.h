/*
 * The loop of every command that samples. Its time is divided into periods, each of which ends in
 * an output: a file for `record`, a screen for `top`.
 */
#pragma once

#include "util/record/control.h"
#include "util/record/sampler.h"

enum loop_request {
	LOOP_GO_ON,
	LOOP_END_PERIOD, /* before it is due */
	LOOP_QUIT, /* at once, with no last output */
};

/* An error from any function ends the loop. */
struct sampling_loop {
	struct target *target; /* started */
	struct sampler *sampler; /* started */
	struct record_sink sink;

	/* In nanoseconds. A period of 0 lasts until a request, SIGUSR2 or the end. */
	uint64_t period, first_period; /* 0 if the first is like the others */

	/*
	 * When sampling is switched on, off, on and so on, from the start. Unless the first is 0,
	 * it ends the delay of sampling.delayed. NEVER leaves that to @control, which overrides
	 * them all.
	 */
	struct u64_vec switches;

	struct control *control; /* or NULL */
	bool takes_snapshots; /* that command ends a period, as SIGUSR2 does */

	void *context;
	/* Does other work until @fd is readable, or @deadline at the latest. NULL sleeps. */
	enum loop_request (*wait)(void *context, int fd, uint64_t deadline);
	/* The sink has had a batch. May be NULL. */
	struct error *(*end_batch)(void *context, enum loop_request *request);
	/* The sink has had all of a period. Unless it is the @last, the sampler may be renewed. */
	struct error *(*end_period)(void *context, bool last);
};

/* Runs until the target ends or is interrupted, or LOOP_QUIT. @state is the target's last. */
struct error *sampling_loop__run(const struct sampling_loop *loop, enum target_state *state);
