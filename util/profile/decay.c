#include "util/profile/decay.h"

#include "util/profile/attribute.h"
#include "util/profile/batch.h"

static uint32_t copy_values(struct profile *new, struct attribute_values old)
{
	AUTO_FREE struct attribute_value *values = NEW_ARRAY(struct attribute_value, old.len);

	for (size_t i = 0; i < old.len; i++) {
		values[i] = old.items[i];
		if (values[i].text)
			values[i].text = profile__keep(new, values[i].text);
	}
	return profile__add_values(new, (struct attribute_values){ values, old.len });
}

static void carry_over(struct batch *batch, const struct profile *old, const struct tally *tally,
		       struct weight weight)
{
	struct stack stack = profile__stack_at(old, tally->key.stack);
	const struct task *task = &old->tasks.items[tally->key.task];
	AUTO_FREE struct frame *frames = NEW_ARRAY(struct frame, stack.depth);
	struct profile_sample sample = {
		.event = tally->key.event,
		.task = profile__task(batch->profile, task->pid, task->tid, task->comm),
		.values = copy_values(batch->profile, profile__values(old, tally->key.values)),
		.time = old->last_time,
		.weight = weight,
		.frames = frames,
		.depth = stack.depth,
	};

	for (uint32_t i = 0; i < stack.depth; i++)
		frames[i] = old->frames.items[stack__frame(stack, i)];
	batch__add(batch, &sample);
	/* The batch takes what it is given for one duration, but this is a sum of them. */
	vec__last(&batch->samples)->tally.longest = MIN(tally->longest, sample.weight.period);
}

struct profile *profile__decayed(const struct profile *old, double kept)
{
	struct profile *new = profile__new(old->dsos, old->srclines, old->detail, old->feedback);
	SCOPED(batch) struct batch batch = { .profile = new };
	double owed = 0;

	new->lost_samples = (uint64_t)((double)old->lost_samples * kept);
	new->has_switches = old->has_switches;
	vec__append(&new->events, old->events.items, old->events.len);
	vec__for_each(event, &new->events) {
		event->name = profile__keep(new, event->name);
		event->total = (struct weight){ 0 };
	}
	/* Most stacks have one sample, so what rounding takes from a tally goes to the next. */
	vec__for_each(tally, &old->tallies) {
		owed += (double)tally->weight.samples * kept;

		uint64_t samples = (uint64_t)owed;

		owed -= (double)samples;

		struct weight weight = weight__part(&tally->weight, samples, tally->weight.samples);

		/* One long wait can outweigh all else, so it must fade, and not come and go. */
		if ((double)tally->longest * kept >= NSEC_PER_MSEC) {
			weight.period = (uint64_t)((double)tally->weight.period * kept);
			samples = MAX(samples, 1);
		}
		weight.samples = samples;
		if (samples)
			carry_over(&batch, old, tally, weight);
	}
	batch__count(&batch);
	return new;
}
