/* Work on other threads. They block all signals, so signals reach the main thread. */
#pragma once

#include <pthread.h>

#include "util/base/error.h"

/* One function running beside its caller. A zeroed worker is idle. */
struct worker {
	pthread_t thread;
	void (*run)(void *context);
	void *context;
	bool running;
};

struct error *worker__start(struct worker *worker, void (*run)(void *context), void *context);

/* Waits for the function to return, if one was started. */
void worker__join(struct worker *worker);

/* Asks that the calling thread, which works in short bursts, run as soon as it wakes. */
void worker__raise_priority(void);

/* How many threads can work at once, as far as that is worth it. */
size_t workers__most(void);
