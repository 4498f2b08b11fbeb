#include "util/profile/decay.h"

#include "util/profile/batch.h"

static struct weight part_of(const struct weight *weight, uint64_t samples)
{
	return (struct weight){ samples, (__uint128_t)weight->period * samples / weight->samples,
				(__uint128_t)weight->latency * samples / weight->samples };
}

static void carry_over(struct batch *batch, const struct profile *old, const struct tally *tally,
		       uint64_t samples)
{
	struct stack stack = profile__stack_at(old, tally->key.stack);
	const struct task *task = &old->tasks.items[tally->key.task];
	AUTO_FREE struct frame *frames = NEW_ARRAY(struct frame, stack.depth);
	struct record record = { .cpu = tally->key.cpu, .time = old->last_time };
	struct profile_sample sample = {
		.record = &record,
		.event = tally->key.event,
		.task = profile__task(batch->profile, task->pid, task->tid, task->comm),
		.weight = part_of(&tally->weight, samples),
		.frames = frames,
		.depth = stack.depth,
	};

	for (uint32_t i = 0; i < stack.depth; i++)
		frames[i] = old->frames.items[stack.frames[i]];
	if (tally->key.trace != NO_HANDLE)
		sample.trace = intern_table__string(&old->strings, tally->key.trace);
	batch__add(batch, &sample);
}

struct profile *profile__decayed(const struct profile *old, double kept)
{
	struct profile *new = profile__new(old->dsos, old->srclines, old->detail, old->feedback);
	SCOPED(batch) struct batch batch = { .profile = new };
	double owed = 0;

	new->lost_samples = (uint64_t)((double)old->lost_samples * kept);
	vec__for_each(event, &old->events)
		vec__push(&new->events,
			  (struct profile_event){ profile__keep(new, event->name), event->attr,
						  .has_stacks = event->has_stacks });
	/* Most stacks have one sample, so what rounding takes from a tally goes to the next. */
	vec__for_each(tally, &old->tallies) {
		owed += (double)tally->weight.samples * kept;

		uint64_t samples = (uint64_t)owed;

		owed -= (double)samples;
		if (samples)
			carry_over(&batch, old, tally, samples);
	}
	batch__count(&batch);
	return new;
}
