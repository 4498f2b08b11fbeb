#include "util/unwind/callchain.h"

struct callchain callchain__limited(const struct record *record, uint32_t limit,
				    struct u64_vec *room)
{
	const struct sample *sample = &record->sample;
	struct callchain chain = callchain__of(record);
	uint32_t frames = 0;

	if (likely(sample->callchain_length < limit) || !chain.length)
		return chain;
	for (uint32_t i = 0; i < sample->callchain_length; i++)
		frames += sample->callchain[i] < (uint64_t)PERF_CONTEXT_MAX;
	if (frames != limit || chain.entries[chain.length - 1] == CALLCHAIN_TRUNCATED)
		return chain;
	room->len = 0;
	vec__append(room, chain.entries, chain.length);
	vec__push(room, CALLCHAIN_TRUNCATED);
	return (struct callchain){ room->items, room->len, NULL };
}
