#include "util/event/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/base/file.h"
#include "util/event/refusal.h"

enum { USUAL_MAX_FREQUENCY = 100000 };

struct opening {
	struct evlist *evlist;
	const struct event_scope *scope;
	bool kernel_refused;
	bool cycles_missing;
};

void event_scope__deinit(struct event_scope *scope)
{
	vec__free(&scope->tids);
	vec__free(&scope->cpus);
}

static int perf_event_open(const struct perf_event_attr *attr, int tid, int cpu, int group_fd)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

static bool raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

static void leave_out_kernel(struct evsel *evsel)
{
	AUTO_FREE char *name = evsel->name;
	bool has_modifiers = strchr(name, '/') ||
			     (evsel->attr.type != PERF_TYPE_TRACEPOINT && strchr(name, ':'));

	evsel->name = mem__printf("%s%su", name, has_modifiers ? "" : ":");
	evsel->attr.exclude_kernel = true;
	evsel->attr.exclude_hv = true;
	evsel->attr.exclude_callchain_kernel = true;
}

static void use_clock(struct evsel *evsel)
{
	const char *level = evsel->attr.exclude_kernel ? ":u" :
			    evsel->attr.exclude_user   ? ":k" :
							 "";

	if (!evsel->name_given) {
		free(evsel->name);
		evsel->name = mem__printf("cpu-clock%s", level);
	}
	evsel->attr.type = PERF_TYPE_SOFTWARE;
	evsel->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	evsel->attr.precise_ip = 0;
}

/* Asks for less after a refusal with @code. Returns false if there is nothing to give up. */
static bool concede(struct opening *opening, struct evsel *evsel, int code)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (code == EMFILE)
		return raise_descriptor_limit();
	/* One event must mean the same everywhere. */
	if (evsel->handles.len)
		return false;
	if (refusal__is_permission(code) && !attr->exclude_kernel && !evsel->levels_given) {
		leave_out_kernel(evsel);
		opening->kernel_refused = true;
		return true;
	}
	if (code == EINVAL && attr->read_format & PERF_FORMAT_LOST) { /* before Linux 6.0 */
		attr->read_format &= ~PERF_FORMAT_LOST;
		return true;
	}
	if (evsel->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		return true;
	}
	if (refusal__is_unsupported(code) && attr->sample_period && !attr->precise_ip &&
	    attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		use_clock(evsel);
		opening->cycles_missing |= !evsel->implicit;
		return true;
	}
	return false;
}

/* Threads are opened one after another, so the leader's handle is among its last. */
static int group_fd(const struct evlist *evlist, const struct evsel *evsel, int tid, int cpu)
{
	const struct evsel *leader = &evlist->events.items[evsel->leader];

	for (size_t i = leader->handles.len; leader != evsel && i--;) {
		const struct event_handle *handle = &leader->handles.items[i];

		if (handle->tid == tid && handle->cpu == cpu)
			return handle->fd;
	}
	return -1;
}

static struct error *adopt(struct evsel *evsel, struct event_handle handle)
{
	ioctl(handle.fd, PERF_EVENT_IOC_ID, &handle.id);
	vec__push(&evsel->handles, handle);
	if (evsel->filter && ioctl(handle.fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter))
		return error__new("%s: the kernel refuses the filter '%s'; its format file in "
				  "tracefs lists the fields",
				  evsel->name, evsel->filter);
	return NULL;
}

static struct error *open_handle(struct opening *opening, struct evsel *evsel, int tid, int cpu)
{
	int group = group_fd(opening->evlist, evsel, tid, cpu);
	AUTO_FREE char *asked_for = mem__strdup(evsel->name);
	int code;

	do {
		int fd = perf_event_open(&evsel->attr, tid, cpu, group);

		if (fd >= 0)
			return adopt(evsel, (struct event_handle){ fd, tid, cpu, 0 });
		code = errno;
		if (code == ESRCH)
			return NULL;
	} while (concede(opening, evsel, code));

	if (!opening->scope->allow_unsupported || !refusal__is_unsupported(code))
		return refusal__explain(code, evsel->implicit ? "events" : asked_for, &evsel->attr,
					tid);
	evsel->unsupported = !evsel->handles.len;
	return NULL;
}

static bool counts_on(const struct evsel *evsel, uint32_t cpu)
{
	vec__for_each(own, &evsel->cpus)
		if (*own == cpu)
			return true;
	return !evsel->cpus.len || cpu == SCOPE_ANY;
}

/* The first member that the machine has takes over a group whose leader it lacks. */
static void replace_missing_leader(struct evlist *evlist, struct evsel *evsel)
{
	uint32_t missing = evsel->leader;
	const struct evsel *leader = &evlist->events.items[missing];

	if (leader == evsel || !leader->unsupported)
		return;
	evsel->attr.disabled = leader->attr.disabled;
	evsel->attr.enable_on_exec = leader->attr.enable_on_exec;
	for (struct evsel *member = evsel; member <= vec__last(&evlist->events); member++)
		if (member->leader == missing)
			member->leader = evsel - evlist->events.items;
}

static struct error *open_on_thread(struct opening *opening, struct evsel *evsel, uint32_t tid)
{
	const struct u32_vec *cpus = evsel->own_cpus ? &evsel->cpus : &opening->scope->cpus;

	if (evsel->taskless && evsel->handles.len)
		return NULL;
	replace_missing_leader(opening->evlist, evsel);
	vec__for_each(cpu, cpus)
		if (!evsel->unsupported && counts_on(evsel, *cpu))
			TRY(open_handle(opening, evsel, evsel->taskless ? -1 : (int)tid,
					(int)*cpu));
	return NULL;
}

static void restrict_levels(struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events) {
		if (evlist->levels == LEVELS_ALL || evsel->levels_given)
			continue;
		evsel->attr.exclude_user = evlist->levels == LEVELS_KERNEL;
		evsel->attr.exclude_kernel = evlist->levels == LEVELS_USER;
		evsel->attr.exclude_callchain_kernel = evsel->attr.exclude_kernel;
		evsel->levels_given = true;
	}
}

struct error *evlist__open(struct evlist *evlist, const struct event_scope *scope,
			   struct feedback *feedback)
{
	struct opening opening = { .evlist = evlist, .scope = scope };

	restrict_levels(evlist);
	/* A thread at a time, so that what it starts meanwhile inherits all events or none. */
	vec__for_each(tid, &scope->tids)
		vec__for_each(evsel, &evlist->events)
			TRY(open_on_thread(&opening, evsel, *tid));
	vec__for_each(evsel, &evlist->events)
		if (!evsel->handles.len && !evsel->unsupported)
			return error__new("cannot open %s: %s", evsel->name,
					  evsel->cpus.len && !evsel->own_cpus ?
						  "it counts on none of the chosen CPUs" :
						  "the target has exited");

	if (opening.cycles_missing)
		feedback__warn(feedback, "this machine cannot sample cycles; using cpu-clock");
	if (opening.kernel_refused)
		feedback__warn(feedback,
			       "measuring user space only, as kernel.perf_event_paranoid is %d; "
			       "set it to 1 or run as root to include the kernel",
			       refusal__paranoia());
	return NULL;
}

struct perf_event_attr event_attr__dummy(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER7,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
}

struct error *event_attr__open_on_self(const struct perf_event_attr *attr, int cpu, int *fd)
{
	int code;

	do {
		*fd = perf_event_open(attr, 0, cpu, -1);
		if (*fd >= 0)
			return NULL;
		code = errno;
	} while (code == EMFILE && raise_descriptor_limit());
	return refusal__explain(code, "events", attr, 0);
}

uint64_t event__max_frequency(void)
{
	return file__number("/proc/sys/kernel/perf_event_max_sample_rate", USUAL_MAX_FREQUENCY);
}
