#include "util/profile/profile.h"

#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/event/name.h"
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
	return profile;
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
	vec__free(&profile->log);
	vec__free(&profile->first_tallies);
	intern_table__deinit(&profile->stacks);
	intern_table__deinit(&profile->strings);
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

struct error *profile__find_event(const struct profile *profile, const char *name, uint32_t *event)
{
	SCOPED(strbuf) struct strbuf choices = { 0 };
	struct suggestion suggestion = { .typed = name };

	*event = NO_HANDLE;
	for (uint32_t i = 0; i < profile->events.len; i++) {
		const char *known = profile->events.items[i].name;

		if (!strcmp(known, name) ||
		    (*event == NO_HANDLE && text__starts_with(known, name) &&
		     known[strlen(name)] == ':'))
			*event = i;
		suggestion__consider(&suggestion, known);
		strbuf__printf(&choices, "%s %s", i ? "," : "the recording has", known);
	}
	return *event == NO_HANDLE ?
		       suggestion__error(&suggestion, "event", strbuf__text(&choices)) :
		       NULL;
}

/* The same event may be named with other modifiers, as when another user recorded it. */
static bool are_alike(const struct profile_event *a, const struct profile_event *b)
{
	bool share_a_level = !(a->attr.exclude_user || b->attr.exclude_user) ||
			     !(a->attr.exclude_kernel || b->attr.exclude_kernel);

	return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
	       a->attr.type != PERF_TYPE_TRACEPOINT && share_a_level &&
	       profile_event__is_off_cpu(a) == profile_event__is_off_cpu(b);
}

uint32_t profile__matching_event(const struct profile *profile, const struct profile_event *event)
{
	uint32_t found = NO_HANDLE;

	for (uint32_t i = 0; i < profile->events.len; i++) {
		const struct profile_event *own = &profile->events.items[i];

		if (own->total.samples && !strcmp(own->name, event->name))
			return i;
		if (own->total.samples && are_alike(own, event) && found == NO_HANDLE)
			found = i;
	}
	return found;
}

bool profile_event__is_off_cpu(const struct profile_event *event)
{
	return text__starts_with(event->name, OFF_CPU_EVENT_NAME);
}

bool profile_event__counts_time(const struct profile_event *event)
{
	return profile_event__is_off_cpu(event) || event_attr__is_clock(&event->attr);
}
