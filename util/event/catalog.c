#include "util/event/catalog.h"

#include <errno.h>

#include "util/event/name.h"
#include "util/event/open.h"
#include "util/event/pmu.h"
#include "util/event/refusal.h"
#include "util/event/tracepoint.h"

/* The errno value with which the kernel refuses to count @event, or 0. */
static int try_event(const struct generic_event *event)
{
	struct perf_event_attr attr = event_attr__dummy();

	attr.type = event->type;
	attr.config = event->config;
	attr.sample_period = 0;
	return event_attr__try(&attr);
}

static bool has_hardware_counters(void)
{
	SCOPED(words) struct words pmus = { 0 };

	pmu__list(NULL, &pmus);
	vec__for_each(pmu, &pmus)
		if (pmu__is_of_cores(NULL, *pmu))
			return true;
	return false;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct catalog_entry *)a)->name,
		      ((const struct catalog_entry *)b)->name);
}

/* A kernel that forbids us all events does not say which exist. The software ones always do. */
static struct error *add_generic(struct catalog *catalog, const struct event_kind *kind)
{
	AUTO_VEC VEC(struct catalog_entry) found = { 0 };
	bool forbidden = false;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (event->type != kind->type)
			continue;

		int code = try_event(event);

		if (!code || (refusal__is_permission(code) && kind->type == PERF_TYPE_SOFTWARE))
			vec__push(&found,
				  (struct catalog_entry){ event->name, event->alias, kind });
		else
			forbidden |= refusal__is_permission(code);
	}
	vec__sort(&found, by_name);
	vec__append(&catalog->entries, found.items, found.len);
	if (!forbidden || !has_hardware_counters())
		return NULL;

	struct perf_event_attr attr = event_attr__dummy();

	return error__wrap(refusal__explain(EACCES, "them", &attr, 0),
			   "cannot tell which hardware events there are");
}

static struct error *add_from_pmus(struct catalog *catalog, const struct event_kind *kind)
{
	SCOPED(words) struct words pmus = { 0 };

	pmu__list(NULL, &pmus);
	vec__for_each(pmu, &pmus) {
		SCOPED(words) struct words events = { 0 };

		pmu__list_events(NULL, *pmu, &events);
		vec__for_each(event, &events) {
			const char *name = arena__printf(&catalog->names, "%s/%s/", *pmu, *event);

			vec__push(&catalog->entries, (struct catalog_entry){ name, NULL, kind });
		}
	}
	return NULL;
}

static struct error *add_tracepoints(struct catalog *catalog, const struct event_kind *kind)
{
	SCOPED(tracepoints) struct tracepoints found = { 0 };

	TRY(error__wrap(tracepoints__find(&found, NULL, "*", "*"), "cannot list tracepoints"));
	vec__for_each(tracepoint, &found) {
		const char *name = arena__printf(&catalog->names, "%s:%s", tracepoint->system,
						 tracepoint->name);

		vec__push(&catalog->entries, (struct catalog_entry){ name, NULL, kind });
	}
	return NULL;
}

const struct event_kind event_kinds[] = {
	{ "hardware", "hw", "Hardware event", add_generic, PERF_TYPE_HARDWARE },
	{ "software", "sw", "Software event", add_generic, PERF_TYPE_SOFTWARE },
	{ "hwcache", "cache", "Hardware cache event", add_generic, PERF_TYPE_HW_CACHE },
	{ "pmu", "pmu", "Kernel PMU event", add_from_pmus, 0 },
	{ "tracepoint", "tp", "Tracepoint event", add_tracepoints, 0 },
	{ 0 },
};

void catalog__deinit(struct catalog *catalog)
{
	vec__free(&catalog->entries);
	arena__deinit(&catalog->names);
}
