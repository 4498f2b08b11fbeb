#include "util/event/memory.h"

#include "util/event/pmu.h"

static void add_intel(const struct memory_request *request, const char *pmu,
		      const struct words *events, struct strbuf *spec)
{
	/* From Sapphire Rapids on, loads are only sampled right in a group behind this one. */
	bool needs_leader = words__contain(events, "mem-loads-aux");

	if (request->loads && words__contain(events, "mem-loads")) {
		strbuf__puts(spec, spec->len ? "," : "");
		if (needs_leader)
			strbuf__printf(spec, "{%s/mem-loads-aux/,", pmu);
		strbuf__printf(spec, "%s/mem-loads,ldlat=%u/P%s", pmu, request->least_latency,
			       needs_leader ? "}" : "");
	}
	if (request->stores && words__contain(events, "mem-stores"))
		strbuf__printf(spec, "%s%s/mem-stores/P", spec->len ? "," : "", pmu);
}

struct error *memory_events__spell(const struct memory_request *request, const char *pmu_directory,
				   struct strbuf *spec)
{
	SCOPED(words) struct words pmus = { 0 };

	pmu__list(pmu_directory, &pmus);
	vec__for_each(pmu, &pmus) {
		SCOPED(words) struct words events = { 0 };

		pmu__list_events(pmu_directory, *pmu, &events);
		add_intel(request, *pmu, &events, spec);
	}
	/* AMD samples every kind of operation, and says which each was. */
	if (!spec->len && words__contain(&pmus, "ibs_op"))
		strbuf__puts(spec, "ibs_op//");
	if (spec->len)
		return NULL;
	return error__new(
		"this machine cannot sample loads and stores, which needs Intel's PEBS or "
		"AMD's IBS (virtual ones often lack them); 'profiler record -d' with "
		"'-e page-faults' or '-e mem:ADDRESS:w' also gives data addresses");
}
