/* The stage in wakers.c passes a RECORD_WAKING on whenever a sampled thread is woken. */
#pragma once

#include "util/machine/machine.h"

struct waker {
	uint32_t pid, tid;
	struct callchain chain; /* empty unless it is a thread that we sample */
	/* A soft interrupt ran on the waker's stack: for its own network send, or for anybody. */
	bool in_softirq;
	const char *name; /* for lack of a chain: a command, or WAKER_INTERRUPT */
};

#define WAKER_INTERRUPT "interrupt"

/* Fails, saying what is needed, if this user cannot watch threads being woken. */
struct error *wakers__check(void);
