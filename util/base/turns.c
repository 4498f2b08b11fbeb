#include "util/base/turns.h"

#include <sched.h>

#include "util/base/clock.h"
#include "util/base/lock.h"

/* Most turns end sooner than a thread could fall asleep and be woken. */
#define LONGEST_SPIN (200 * NSEC_PER_USEC)

void turns__wait(struct turns *turns, uint64_t number)
{
	if (turns->current == number)
		return;
	for (uint64_t start = clock__now(); clock__now() - start < LONGEST_SPIN;) {
		sched_yield(); /* whoever has the turn may be waiting for this CPU */
		if (turns->current == number)
			return;
	}

	HOLD(&turns->lock);

	while (turns->current != number)
		pthread_cond_wait(&turns->passed, &turns->lock);
}

void turns__pass(struct turns *turns)
{
	HOLD(&turns->lock);

	turns->current++;
	pthread_cond_broadcast(&turns->passed);
}
