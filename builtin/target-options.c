#include "builtin/target-options.h"

#include "util/event/spec.h"
#include "util/probe/stamp.h"

static struct error *parse_cgroup(void *field, const char *value)
{
	if (*(const char **)field)
		return error__new("give one cgroup; to compare several, record with -a "
				  "--all-cgroups, and report with --sort cgroup");
	return option__string(field, value);
}

#define ARG(...) OPTION_FIELD(struct target_options, __VA_ARGS__)

const struct option_spec target_options[] = {
	{ 'p', "pid", "PIDS", "these running processes, and their children", ARG(pids) },
	{ 't', "tid", "TIDS", "these running threads", ARG(tids) },
	{ 'u', "uid", "USER", "this user's running processes", ARG(user) },
	{ 'G', "cgroup", "CGROUP", "what runs in this cgroup: a path, a unit or a container's id",
	  ARG(cgroup, parse_cgroup) },
	{ 'a', "all-cpus", NULL, "everything that runs", ARG(all_cpus) },
	{ 'C', "cpu", "CPUS", "what runs on these CPUs, such as 0,2-3", ARG(cpus) },
	{ 0 },
};

static struct error *parse_events(void *field, const char *value)
{
	return evlist__parse(field, value) ?: evlist__check_probes(field);
}

static struct error *parse_vendor_events(void *field, const char *value)
{
	SCOPED(words) struct words names = { 0 };

	words__split(&names, value, ",");
	vec__for_each(name, &names)
		TRY(evlist__add_vendor_event(field, *name));
	return NULL;
}

static struct error *parse_filter(void *field, const char *value)
{
	return evlist__set_filter(field, value);
}

static struct error *exclude_self(void *field, UNUSED const char *value)
{
	AUTO_FREE char *filter = mem__printf("common_pid != %d", getpid());

	return evlist__set_filter(field, filter);
}

static struct error *choose_levels(struct evlist *evlist, enum event_levels levels)
{
	if (evlist->levels != LEVELS_ALL && evlist->levels != levels)
		return error__new("give only one of --all-user and --all-kernel");
	evlist->levels = levels;
	return NULL;
}

struct error *option__all_user(void *field, UNUSED const char *value)
{
	return choose_levels(field, LEVELS_USER);
}

struct error *option__all_kernel(void *field, UNUSED const char *value)
{
	return choose_levels(field, LEVELS_KERNEL);
}

const struct option_spec event_options[] = {
	{ 'e', "event", "EVENTS", "what to measure; see 'profiler list'", .parse = parse_events },
	{ 0, "pfm-events", "EVENTS", "the same, as libpfm4 spells them",
	  .parse = parse_vendor_events },
	{ 0, "filter", "EXPR", "a condition on the tracepoints of the preceding -e",
	  .parse = parse_filter },
	{ 0, "exclude-perf", NULL, "leave our own main thread out of those tracepoints",
	  .parse = exclude_self, .rare = true },
	{ 0, "all-user", NULL, "only user space, as if each event had :u",
	  .parse = option__all_user },
	{ 0, "all-kernel", NULL, "only the kernel, as if each had :k",
	  .parse = option__all_kernel },
	{ 0 },
};
