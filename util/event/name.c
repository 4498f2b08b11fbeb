#include "util/event/name.h"

#include <linux/hw_breakpoint.h>

#include "util/base/strbuf.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },

	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },

	{ "L1-dcache-loads", NULL, CACHE(L1D, READ, ACCESS) },
	{ "L1-dcache-load-misses", NULL, CACHE(L1D, READ, MISS) },
	{ "L1-dcache-stores", NULL, CACHE(L1D, WRITE, ACCESS) },
	{ "L1-dcache-store-misses", NULL, CACHE(L1D, WRITE, MISS) },
	{ "L1-dcache-prefetches", NULL, CACHE(L1D, PREFETCH, ACCESS) },
	{ "L1-dcache-prefetch-misses", NULL, CACHE(L1D, PREFETCH, MISS) },
	{ "L1-icache-loads", NULL, CACHE(L1I, READ, ACCESS) },
	{ "L1-icache-load-misses", NULL, CACHE(L1I, READ, MISS) },
	{ "L1-icache-prefetches", NULL, CACHE(L1I, PREFETCH, ACCESS) },
	{ "L1-icache-prefetch-misses", NULL, CACHE(L1I, PREFETCH, MISS) },
	{ "LLC-loads", NULL, CACHE(LL, READ, ACCESS) },
	{ "LLC-load-misses", NULL, CACHE(LL, READ, MISS) },
	{ "LLC-stores", NULL, CACHE(LL, WRITE, ACCESS) },
	{ "LLC-store-misses", NULL, CACHE(LL, WRITE, MISS) },
	{ "LLC-prefetches", NULL, CACHE(LL, PREFETCH, ACCESS) },
	{ "LLC-prefetch-misses", NULL, CACHE(LL, PREFETCH, MISS) },
	{ "dTLB-loads", NULL, CACHE(DTLB, READ, ACCESS) },
	{ "dTLB-load-misses", NULL, CACHE(DTLB, READ, MISS) },
	{ "dTLB-stores", NULL, CACHE(DTLB, WRITE, ACCESS) },
	{ "dTLB-store-misses", NULL, CACHE(DTLB, WRITE, MISS) },
	{ "dTLB-prefetches", NULL, CACHE(DTLB, PREFETCH, ACCESS) },
	{ "dTLB-prefetch-misses", NULL, CACHE(DTLB, PREFETCH, MISS) },
	{ "iTLB-loads", NULL, CACHE(ITLB, READ, ACCESS) },
	{ "iTLB-load-misses", NULL, CACHE(ITLB, READ, MISS) },
	{ "branch-loads", NULL, CACHE(BPU, READ, ACCESS) },
	{ "branch-load-misses", NULL, CACHE(BPU, READ, MISS) },
	{ "node-loads", NULL, CACHE(NODE, READ, ACCESS) },
	{ "node-load-misses", NULL, CACHE(NODE, READ, MISS) },
	{ "node-stores", NULL, CACHE(NODE, WRITE, ACCESS) },
	{ "node-store-misses", NULL, CACHE(NODE, WRITE, MISS) },
	{ "node-prefetches", NULL, CACHE(NODE, PREFETCH, ACCESS) },
	{ "node-prefetch-misses", NULL, CACHE(NODE, PREFETCH, MISS) },
	{ 0 },
};

const struct generic_event *generic_event__find(const char *name)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (!strcasecmp(event->name, name) ||
		    (event->alias && !strcasecmp(event->alias, name)))
			return event;
	return NULL;
}

static const char *generic_name(const struct perf_event_attr *attr)
{
	/* On a machine with two kinds of core, the upper half picks the kind. */
	uint64_t config = attr->config & PERF_HW_EVENT_MASK;

	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == attr->type && event->config == config)
			return event->name;
	return attr->type == PERF_TYPE_SOFTWARE ? "unknown-software" : "unknown-hardware";
}

static void add_modifiers(struct strbuf *name, const struct perf_event_attr *attr)
{
	bool some_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	/* Guests go without saying where a level or a precision is asked for. */
	bool guests_implied = some_levels || attr->precise_ip;
	bool name_machines = attr->exclude_host || attr->exclude_guest == guests_implied;

	if (!guests_implied && !name_machines)
		return;
	strbuf__putc(name, ':');
	strbuf__repeat(name, 'k', some_levels && !attr->exclude_kernel);
	strbuf__repeat(name, 'u', some_levels && !attr->exclude_user);
	strbuf__repeat(name, 'h', some_levels && !attr->exclude_hv);
	strbuf__repeat(name, 'p', attr->precise_ip);
	strbuf__repeat(name, 'H', name_machines && !attr->exclude_host);
	strbuf__repeat(name, 'G', name_machines && !attr->exclude_guest);
}

char *event_attr__name(const struct perf_event_attr *attr)
{
	struct strbuf name = { 0 };

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_SOFTWARE:
	case PERF_TYPE_HW_CACHE:
		strbuf__puts(&name, generic_name(attr));
		break;
	case PERF_TYPE_RAW:
		strbuf__printf(&name, "raw 0x%llx", attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		strbuf__printf(&name, "mem:0x%llx:", attr->bp_addr);
		strbuf__repeat(&name, 'r', !!(attr->bp_type & HW_BREAKPOINT_R));
		strbuf__repeat(&name, 'w', !!(attr->bp_type & HW_BREAKPOINT_W));
		strbuf__repeat(&name, 'x', !!(attr->bp_type & HW_BREAKPOINT_X));
		break;
	case PERF_TYPE_TRACEPOINT:
		return mem__strdup("unknown tracepoint");
	default:
		return mem__printf("unknown attr type: %u", attr->type);
	}
	add_modifiers(&name, attr);
	return strbuf__take(&name);
}
