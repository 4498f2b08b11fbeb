#include "util/event/catalog.h"

#include "util/event/name.h"
#include "util/event/open.h"
#include "util/event/pmu.h"
#include "util/event/refusal.h"
#include "util/event/tracepoint.h"

/* One that we are only forbidden to open is listed: trying it will explain what is needed. */
static bool machine_has(const struct generic_event *event)
{
	struct perf_event_attr attr = event_attr__dummy();
	AUTO_CLOSE int fd = -1;

	attr.type = event->type;
	attr.config = event->config;
	attr.sample_period = 0;

	AUTO(error) struct error *error = event_attr__open_on_self(&attr, -1, &fd);

	return !error || !refusal__is_unsupported(error__code(error));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct catalog_entry *)a)->name,
		      ((const struct catalog_entry *)b)->name);
}

static struct error *add_generic(struct catalog *catalog, const struct event_kind *kind)
{
	AUTO_VEC VEC(struct catalog_entry) found = { 0 };

	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == kind->type && machine_has(event))
			vec__push(&found,
				  (struct catalog_entry){ event->name, event->alias, kind });
	vec__sort(&found, by_name);
	vec__append(&catalog->entries, found.items, found.len);
	return NULL;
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
