#include "util/event/cores.h"

#include "util/event/open.h"
#include "util/event/pmu.h"

/* Where the config of a generic event holds the type of its PMU. */
enum { PMU_TYPE_SHIFT = 32 };

bool event_attr__is_for_cores(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

const struct core_kind *core_kinds__owner(const struct core_kinds *kinds,
					  const struct perf_event_attr *attr)
{
	vec__for_each(kind, kinds)
		if (kind->type == attr->type)
			return kind;
	return NULL;
}

struct perf_event_attr core_kind__attr(const struct core_kind *kind, struct perf_event_attr attr)
{
	if (kind && event_attr__is_for_cores(&attr))
		attr.config |= (uint64_t)kind->type << PMU_TYPE_SHIFT;
	return attr;
}

static bool counts_cycles(const struct core_kind *kind)
{
	struct perf_event_attr attr = event_attr__dummy();

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.sample_period = 0;
	attr = core_kind__attr(kind, attr);
	return !event_attr__try(&attr);
}

void core_kinds__find(struct core_kinds *kinds, const char *directory)
{
	SCOPED(words) struct words pmus = { 0 };

	pmu__list(directory, &pmus);
	vec__for_each(pmu, &pmus) {
		struct evsel unit = { 0 };

		if (succeeded(pmu__configure(directory, *pmu, &unit)) && unit.cpus.len &&
		    !unit.taskless)
			vec__push(kinds, (struct core_kind){ mem__strdup(*pmu), unit.attr.type,
							     unit.cpus });
		else
			vec__free(&unit.cpus);
	}
	/* On arm64, a kernel before Linux 6.6 chooses the PMU by itself. */
	if (kinds->len < 2 || (!counts_cycles(kinds->items) && counts_cycles(NULL)))
		core_kinds__deinit(kinds);
}

void core_kinds__deinit(struct core_kinds *kinds)
{
	vec__for_each(kind, kinds) {
		free(kind->pmu);
		vec__free(&kind->cpus);
	}
	vec__free(kinds);
}
