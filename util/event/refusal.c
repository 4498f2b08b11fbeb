#include "util/event/refusal.h"

#include <errno.h>
#include <signal.h>

#include "util/base/file.h"

/* The highest kernel.perf_event_paranoid at which an ordinary user may do each thing. */
enum {
	PARANOIA_TRACEPOINTS = -1,
	PARANOIA_ALL_TASKS = 0,
	PARANOIA_KERNEL = 1,
	PARANOIA_USER = 2,
};

bool refusal__is_permission(int code)
{
	return code == EACCES || code == EPERM;
}

bool refusal__is_unsupported(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP ||
	       code == EINVAL;
}

int refusal__paranoia(void)
{
	return (int)file__number("/proc/sys/kernel/perf_event_paranoid", PARANOIA_USER);
}

static int paranoia_needed(const struct perf_event_attr *attr, int tid)
{
	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW)
		return PARANOIA_TRACEPOINTS;
	if (tid < 0)
		return PARANOIA_ALL_TASKS;
	return attr->exclude_kernel ? PARANOIA_USER : PARANOIA_KERNEL;
}

static struct error *explain_permission(struct error *error, const struct perf_event_attr *attr,
					int tid)
{
	int paranoia = refusal__paranoia(), needed = paranoia_needed(attr, tid);

	if (tid > 0 && kill(tid, 0) && errno == EPERM)
		return error__advise(error, "thread %d is another user's: run as that user or root",
				     tid);
	if (paranoia > needed)
		return error__advise(error,
				     "kernel.perf_event_paranoid is %d: run as root, or after "
				     "'sudo sysctl kernel.perf_event_paranoid=%d'",
				     paranoia, needed);
	return error__advise(error, "run as root; a container needs CAP_PERFMON and a seccomp "
				    "profile that allows perf_event_open");
}

static const char *advice_for(int code, const struct perf_event_attr *attr)
{
	if (code == EMFILE)
		return "each event needs a descriptor for each thread and CPU: raise 'ulimit -n'";
	if (code == ENOSYS)
		return "this kernel was built without CONFIG_PERF_EVENTS";
	if (code == EOVERFLOW && attr->sample_max_stack)
		return "the stack's depth is above kernel.perf_event_max_stack";
	if (code == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return "the CPU has only a few breakpoints, four on x86";
	if (code == EBUSY)
		return "another program has the counters to itself";
	if (!refusal__is_unsupported(code))
		return NULL;
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return "this machine does not record calls for it, which needs Intel's LBR; "
		       "-g gives whole stacks anywhere";
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "this machine does not record such branches for it (virtual ones seldom do); "
		       "-g shows which calls are hot, and 'profiler annotate' which jumps";
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return "a breakpoint's address must be a multiple of its length, which is 1, 2, 4 or 8, "
		       "and x86 cannot watch reads alone";
	if (attr->sample_period && (code == EINVAL || code == EOPNOTSUPP))
		return "this machine cannot sample it in this way; 'profiler stat' may count it";
	return "this machine has no such counter (virtual ones often have none); see 'profiler list'";
}

struct error *refusal__explain(int code, const char *name, const struct perf_event_attr *attr,
			       int tid)
{
	/* "No such file or directory" would send the user looking for a file. */
	struct error *error = error__system(code == ENOENT ? EOPNOTSUPP : code, "cannot open %s",
					    name);
	const char *advice = advice_for(code, attr);

	if (refusal__is_permission(code))
		return explain_permission(error, attr, tid);
	return advice ? error__advise(error, "%s", advice) : error;
}
