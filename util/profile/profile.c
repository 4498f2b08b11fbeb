#include "util/profile/profile.h"

#include "util/base/text.h"
#include "util/profile/naming.h"

enum { SHORTEST_SLICE_NS = 1 << 16 };

struct profile *profile__new(struct dsos *dsos, struct srcline_chain *srclines, int detail,
			     struct feedback *feedback)
{
	struct profile *profile = NEW(struct profile);

	profile->dsos = dsos;
	profile->srclines = srclines;
	profile->feedback = feedback;
	profile->detail = detail;
	profile->slice_length = SHORTEST_SLICE_NS;
	profile->names = names__new();
	vec__push(&profile->frames, TRUNCATION);
	intern_table__add(&profile->value_sets, "", 0); /* NO_VALUES */
	return profile;
}

void profile__seal(struct profile *profile)
{
	hash_index__deinit(&profile->stacks.index);
	hash_index__deinit(&profile->tally_index);
	vec__free(&profile->first_tallies);
	vec__free(&profile->moments.places);
}

void profile__free(struct profile *profile)
{
	if (!profile)
		return;
	names__free(profile->names);
	vec__free(&profile->events);
	vec__free(&profile->tasks);
	vec__free(&profile->frames);
	vec__free(&profile->tallies);
	moments__deinit(&profile->moments);
	vec__free(&profile->log);
	intern_table__deinit(&profile->blocks);
	vec__free(&profile->block_counts);
	vec__free(&profile->heap_levels);
	vec__free(&profile->first_tallies);
	stack_table__deinit(&profile->stacks);
	intern_table__deinit(&profile->strings);
	intern_table__deinit(&profile->value_sets);
	vec__free(&profile->attributes);
	u64_map__deinit(&profile->leaders);
	hash_index__deinit(&profile->task_index);
	hash_index__deinit(&profile->frame_index);
	hash_index__deinit(&profile->tally_index);
	free(profile);
}

const char *profile__keep(struct profile *profile, const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	return intern_table__keep(&profile->strings, text__printable(&scratch, text));
}

uint32_t profile__task(struct profile *profile, uint32_t pid, uint32_t tid, const char *comm)
{
	struct task task = { pid, tid, profile__keep(profile, comm) };
	uint64_t hash = hash__bytes(&task, sizeof(task));

	hash_index__for_each(slot, &profile->task_index, hash)
		if (!memcmp(&profile->tasks.items[slot->handle], &task, sizeof(task)))
			return slot->handle;
	hash_index__add(&profile->task_index, hash, profile->tasks.len);
	if (tid == pid)
		*u64_map__at(&profile->leaders, pid) = profile->tasks.len;
	vec__push(&profile->tasks, task);
	return profile->tasks.len - 1;
}
