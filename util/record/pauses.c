#include "util/record/pauses.h"

#include "util/base/clock.h"

/* A stage may hold a sample back, but not for this long. */
#define REMEMBERED (10 * NSEC_PER_SEC)

bool pauses__is_paused(const struct pauses *pauses)
{
	return pauses->list.len && vec__last(&pauses->list)->end == NEVER;
}

/* Only half of them at a time, so that each is moved once on average. */
static void forget_old(struct pauses *pauses)
{
	struct pause *all = pauses->list.items;
	size_t past = pauses->told / 2, old = past / 2;

	if (!old || all[past - 1].end - all[old - 1].end < REMEMBERED)
		return;
	pauses->list.len -= old;
	pauses->told -= 2 * old;
	memmove(all, all + old, pauses->list.len * sizeof(*all));
}

void pauses__start(struct pauses *pauses, uint64_t time)
{
	forget_old(pauses);
	vec__push(&pauses->list, (struct pause){ time, NEVER });
}

void pauses__end(struct pauses *pauses, uint64_t time)
{
	vec__last(&pauses->list)->end = time;
}

void pauses__tell(struct pauses *pauses, struct pipeline *pipeline, uint64_t time)
{
	for (; pauses->told < 2 * pauses->list.len; pauses->told++) {
		const struct pause *pause = &pauses->list.items[pauses->told / 2];
		bool starts = pauses->told % 2 == 0;
		uint64_t edge = starts ? pause->start : pause->end;

		if (edge >= time)
			return;
		pipeline__advance(pipeline, edge);
		pipeline__pause(pipeline, edge, starts);
	}
}

bool pauses__hold(const struct pauses *pauses, uint64_t time)
{
	size_t begun = time ? vec__upper_bound(&pauses->list, start, time - 1) : 0;

	return begun && time <= pauses->list.items[begun - 1].end;
}
