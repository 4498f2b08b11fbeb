#include "util/profile/events.h"

#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/data/branch.h"
#include "util/event/name.h"
#include "util/profile/watched.h"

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

/* Whether two recordings' events count the same thing, as cpu-clock and cpu-clock:u do. */
static bool are_alike(const struct profile_event *a, const struct profile_event *b)
{
	bool share_a_level = !(a->attr.exclude_user || b->attr.exclude_user) ||
			     !(a->attr.exclude_kernel || b->attr.exclude_kernel);

	bool same_counter = a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
			    a->attr.config1 == b->attr.config1 &&
			    a->attr.config2 == b->attr.config2 &&
			    a->attr.type != PERF_TYPE_TRACEPOINT;

	/* perf derives the time blocked from another event than we do. */
	return a->metric == b->metric && share_a_level && (same_counter || a->metric->is_duration);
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

/* A recording with no samples at all is more likely a run that failed. */
uint32_t profile__counterpart(const struct profile *profile, const struct profile_event *event)
{
	uint32_t found = profile__matching_event(profile, event);

	for (uint32_t i = 0; found == NO_HANDLE && i < profile->events.len; i++)
		if (profile->tallies.len && !strcmp(profile->events.items[i].name, event->name))
			found = i;
	return found;
}

static bool is_claimed(const struct u32_vec *claimed, uint32_t handle)
{
	vec__for_each(event, claimed)
		if (*event == handle)
			return true;
	return false;
}

static bool has_event_named(const struct header *header, const char *name)
{
	vec__for_each(event, &header->events)
		if (!strcmp(event->name, name))
			return true;
	return false;
}

/* An earlier recording's event that @event joins: its namesake, or else the only one like it. */
static uint32_t find_earlier(const struct profile *profile, const struct header *header,
			     const struct profile_event *event, const struct u32_vec *claimed)
{
	uint32_t alike = NO_HANDLE, alike_count = 0;

	for (uint32_t i = 0; i < profile->events.len; i++) {
		const struct profile_event *earlier = &profile->events.items[i];

		if (is_claimed(claimed, i))
			continue;
		if (earlier->name == event->name && earlier->metric == event->metric)
			return i;
		if (are_alike(earlier, event) && !has_event_named(header, earlier->name)) {
			alike = i;
			alike_count++;
		}
	}
	return alike_count == 1 ? alike : NO_HANDLE;
}

/* NULL if the event keeps its own. */
static const struct metric *metric_for(enum counted counted, const struct perf_event_attr *attr)
{
	if (counted == COUNT_BRANCHES && event_attr__has_branches(attr))
		return &branches_metric;
	if (counted == COUNT_WEIGHTS && attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		return &weights_metric;
	return NULL;
}

uint32_t profile__join_event(struct profile *profile, const struct header *header,
			     const struct recorded_event *recorded, enum counted counted,
			     const struct u32_vec *claimed)
{
	const struct metric *other = metric_for(counted, &recorded->attr);
	struct profile_event event = {
		.name = profile__keep(profile, recorded->name),
		.attr = recorded->attr,
		.metric = other ?: metric__of_periods(&recorded->attr, recorded->name),
		.stack_method = header__stack_method(header, &recorded->attr),
		.second = other ? NULL : metric__second(&recorded->attr, recorded->name),
	};
	uint32_t handle = find_earlier(profile, header, &event, claimed);

	if (handle == NO_HANDLE) {
		handle = profile->events.len;
		vec__push(&profile->events, event);
	}

	struct profile_event *joined = &profile->events.items[handle];

	/* Merged events go by the name that covers both: cpu-clock, and not cpu-clock:u. */
	if (event.attr.exclude_kernel < joined->attr.exclude_kernel ||
	    event.attr.exclude_user < joined->attr.exclude_user) {
		joined->name = event.name;
		joined->attr = event.attr;
	}
	if (profile->detail & PROFILE_STACKS && other != &branches_metric &&
	    event_attr__has_stacks(&recorded->attr)) {
		joined->has_stacks = true;
		joined->stack_method = event.stack_method;
	} else {
		joined->lacks_stacks = true;
	}
	return handle;
}
