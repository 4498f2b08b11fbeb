#include "util/record/latecomers.h"

/* A busy server always has new threads, but by then their parents have the events. */
enum { MOST_ROUNDS = 4 };

static void keep_new_threads(struct u32_vec *tids, struct u64_map *known)
{
	size_t count = 0;

	vec__for_each(tid, tids)
		if (!(*u64_map__at(known, *tid))++)
			tids->items[count++] = *tid;
	tids->len = count;
}

/* The newest is the likeliest to be starting another, and /proc lists it last. */
static void put_newest_first(struct u32_vec *tids)
{
	for (size_t low = 0, high = tids->len; low + 1 < high; low++) {
		uint32_t tid = tids->items[--high];

		tids->items[high] = tids->items[low];
		tids->items[low] = tid;
	}
}

struct error *latecomers__open(struct latecomers *latecomers, struct evlist *evlist,
			       const struct target *target, enum target_purpose purpose,
			       struct feedback *feedback)
{
	SCOPED(u64_map) struct u64_map known = { 0 };
	int round = 0;

	for (; round < MOST_ROUNDS; round++) {
		SCOPED(event_scope) struct event_scope scope = { 0 };

		target__scope(target, purpose, &scope);
		keep_new_threads(&scope.tids, &known);
		if (round && !scope.tids.len)
			break;
		if (round)
			put_newest_first(&scope.tids);
		TRY(evlist__open(evlist, &scope, feedback));
	}
	if (round == 1)
		return NULL;
	vec__for_each(evsel, &evlist->events)
		vec__for_each(handle, &evsel->handles)
			*u64_map__at(&latecomers->cpu_by_id, handle->id) = (uint32_t)handle->cpu;
	return NULL;
}

static void forget_thread(uint64_t *slot)
{
	struct u64_map *kept_ids = slot ? (struct u64_map *)(uintptr_t)*slot : NULL;

	if (!kept_ids)
		return;
	u64_map__deinit(kept_ids);
	free(kept_ids);
	*slot = 0;
}

/* An inherited event's records have the id of the descriptor that it descends from. */
bool latecomers__is_repeat(struct latecomers *latecomers, const struct record *record)
{
	if (record->kind == RECORD_EXIT)
		forget_thread(u64_map__find(&latecomers->by_tid, record->tid));

	const uint64_t *cpu = u64_map__find(&latecomers->cpu_by_id, record->id);

	if (likely(!cpu) || (record->kind != RECORD_SAMPLE && record->kind != RECORD_SWITCH))
		return false;

	uint64_t *slot = u64_map__at(&latecomers->by_tid, record->tid);

	if (!*slot)
		*slot = (uintptr_t)NEW(struct u64_map);
	return u64_map__get_or_add((struct u64_map *)(uintptr_t)*slot, *cpu << 32 | record->event,
				   record->id) != record->id;
}

void latecomers__deinit(struct latecomers *latecomers)
{
	vec__for_each(entry, &latecomers->by_tid.entries)
		forget_thread(&entry->value);
	u64_map__deinit(&latecomers->by_tid);
	u64_map__deinit(&latecomers->cpu_by_id);
}
