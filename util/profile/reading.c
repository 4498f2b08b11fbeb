#include "util/profile/reading.h"

#include <stdatomic.h>

#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/base/turns.h"
#include "util/base/worker.h"

enum { BATCHES_WITHOUT_CACHE = 2 };

/* What belongs to one thread. */
struct reading_thread {
	struct batch batch;
	struct deferred *deferred; /* NULL if stacks cannot wait */
};

struct reading {
	struct reader *reader;
	struct intake *intake;
	struct unwinder *unwinder; /* see deferred__new() */
	VEC(struct reading_thread *) threads;
	_Atomic uint64_t batches; /* that have been begun */
	struct turns records, frames, stacks, tallies;

	/* These belong to whoever has the turn at the records. */
	uint64_t deadline;
	bool is_done;
	struct error *error;
};

struct error *reading__new(struct profile *profile, struct reader *reader,
			   const struct selection *selection, struct reading **reading)
{
	AUTO(reading) struct reading *made = NEW(struct reading);
	bool stacks_can_wait = !selection__looks_at_stacks(selection);

	*made = (struct reading){ reader, .records = TURNS_INIT, .frames = TURNS_INIT,
				  .stacks = TURNS_INIT, .tallies = TURNS_INIT };
	TRY(intake__new(profile, reader__header(reader), false, selection, &made->intake));
	do {
		struct reading_thread *thread = NEW(struct reading_thread);

		thread->batch.profile = profile;
		if (stacks_can_wait)
			thread->deferred = deferred__new(&thread->batch,
							 selection__most_frames(selection, profile),
							 &made->unwinder);
		vec__push(&made->threads, thread);
	} while (stacks_can_wait && made->threads.len < workers__most());
	*reading = TAKE(made);
	return NULL;
}

void reading__free(struct reading *reading)
{
	if (!reading)
		return;
	vec__for_each(thread, &reading->threads) {
		deferred__free((*thread)->deferred);
		free((*thread)->batch.cache);
		batch__deinit(&(*thread)->batch);
		free(*thread);
	}
	vec__free(&reading->threads);
	unwinder__free(reading->unwinder);
	intake__free(reading->intake);
	free(reading);
}

/* Returns whether there is more to read, and time for it. */
static bool fill(struct reading *reading, struct reading_thread *thread)
{
	batch__clear(&thread->batch);
	if (thread->deferred)
		deferred__clear(thread->deferred);
	if (!reading->is_done) {
		reading->error = intake__fill(reading->intake, reading->reader, &thread->batch,
					      thread->deferred, &reading->is_done);
		reading->is_done |= reading->error != NULL;
	}
	return !reading->is_done && clock__now() < reading->deadline;
}

/* Times need the tally of each sample, and a short recording would not repay a cache. */
static void add_to_cache(struct batch *batch, uint64_t number)
{
	if (batch->profile->detail & (PROFILE_TIMES | PROFILE_SAMPLES) ||
	    number < BATCHES_WITHOUT_CACHE)
		return;
	if (!batch->cache)
		batch->cache = mem__zalloc_table(1, sizeof(*batch->cache));
	batch__add_to_cache(batch);
}

/* Returns whether to go on with another. */
static bool count_batch(struct reading *reading, struct reading_thread *thread)
{
	uint64_t number = atomic_fetch_add(&reading->batches, 1);
	struct batch *batch = &thread->batch;

	turns__wait(&reading->records, number);

	bool goes_on = fill(reading, thread);

	turns__pass(&reading->records);
	batch__reserve_handles(batch);
	if (thread->deferred)
		deferred__read(thread->deferred);

	turns__wait(&reading->frames, number);
	batch__enter_frames(batch);
	if (thread->deferred)
		deferred__enter_frames(thread->deferred);
	turns__pass(&reading->frames);
	batch__pack_stacks(batch);

	turns__wait(&reading->stacks, number);
	batch__enter_stacks(batch);
	turns__pass(&reading->stacks);
	if (batch->samples.len)
		add_to_cache(batch, number);

	turns__wait(&reading->tallies, number);
	batch__add_to_tallies(batch);
	if (!goes_on && batch->cache)
		tally_cache__flush(batch->cache, batch->profile);
	turns__pass(&reading->tallies);
	return goes_on;
}

static void count_batches(void *context, size_t index)
{
	struct reading *reading = context;

	while (count_batch(reading, reading->threads.items[index]))
		;
}

struct error *reading__continue(struct reading *reading, uint64_t deadline)
{
	reading->deadline = deadline;
	pool__for_each(reading->threads.len, count_batches, reading);
	if (reading->is_done)
		intake__finish(reading->intake);
	return TAKE(reading->error);
}

bool reading__is_done(const struct reading *reading)
{
	return reading->is_done;
}

struct error *profile__read(struct profile *profile, struct reader *reader,
			    const struct selection *selection)
{
	AUTO(reading) struct reading *reading = NULL;

	TRY(reading__new(profile, reader, selection, &reading));
	return reading__continue(reading, NEVER);
}
