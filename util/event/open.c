#include "util/event/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/base/file.h"
#include "util/event/name.h"
#include "util/event/old-kernels.h"
#include "util/event/refusal.h"

enum { USUAL_MAX_FREQUENCY = 100000 };

struct opening {
	struct evlist *evlist;
	const struct event_scope *scope;
	bool kernel_refused;
	bool cycles_missing;
	bool precision_lowered;
};

/* The tries at opening one descriptor. */
struct attempt {
	struct evsel *evsel;
	int code; /* of the last refusal */
	bool guests_let_in; /* to see whether that is what stands in the way of precision */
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

static int open_in_scope(const struct perf_event_attr *attr, const struct event_handle *place,
			 const int *cgroup_fd, int group_fd)
{
	if (!cgroup_fd)
		return perf_event_open(attr, place->tid, place->cpu, group_fd);
	return (int)syscall(SYS_perf_event_open, attr, *cgroup_fd, place->cpu, group_fd,
			    PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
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

void evsel__use_clock(struct evsel *evsel)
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

/* AMD's precise sampling cannot leave out guests, so each precision is tried with them as well. */
static void ask_for_less_precision(struct attempt *attempt)
{
	struct perf_event_attr *attr = &attempt->evsel->attr;

	if (attr->exclude_guest) {
		attr->exclude_guest = false;
		attempt->guests_let_in = true;
		return;
	}
	attr->exclude_guest = attempt->guests_let_in;
	attr->precise_ip--;
}

/* Changes the event so that the kernel may grant it. Returns false if nothing can be given up. */
static bool ask_for_less(struct opening *opening, struct attempt *attempt)
{
	struct evsel *evsel = attempt->evsel;
	const struct perf_event_attr *attr = &evsel->attr;

	if (refusal__is_permission(attempt->code) && !attr->exclude_kernel &&
	    !evsel->levels_given) {
		leave_out_kernel(evsel);
		opening->kernel_refused = true;
		return true;
	}
	if (!refusal__is_unsupported(attempt->code))
		return false;
	if (attr->precise_ip) {
		ask_for_less_precision(attempt);
		return true;
	}
	if (attr->sample_period && attr->type == PERF_TYPE_HARDWARE &&
	    attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		evsel__use_clock(evsel);
		opening->cycles_missing |= !evsel->implicit;
		return true;
	}
	return false;
}

static struct error *prepare_retry(struct opening *opening, struct attempt *attempt, bool *retry)
{
	*retry = attempt->code == EMFILE && raise_descriptor_limit();
	/* One event must mean the same everywhere. */
	if (*retry || attempt->evsel->handles.len)
		return NULL;
	if (attempt->code == EINVAL)
		TRY(event_attr__fit_kernel(&attempt->evsel->attr, retry));
	*retry = *retry || ask_for_less(opening, attempt);
	return NULL;
}

/* Makes the name say what was granted: cycles:pp may become cycles:p, or cycles. */
static void note_precision(struct opening *opening, struct evsel *evsel, unsigned int asked_for)
{
	if (evsel->most_precise || event_attr__is_clock(&evsel->attr))
		return;
	for (; asked_for > evsel->attr.precise_ip; asked_for--) {
		char *letter = strrchr(evsel->name, 'p');

		opening->precision_lowered = true;
		if (evsel->name_given || !letter || strpbrk(letter, ":/") ||
		    !strpbrk(evsel->name, ":/"))
			continue;
		if (letter[-1] == ':' && !letter[1])
			letter[-1] = '\0';
		else
			memmove(letter, letter + 1, strlen(letter));
	}
}

/* Threads are opened one after another, so the leader's handle is among its last. */
static int group_fd(const struct evlist *evlist, const struct evsel *evsel,
		    const struct event_handle *place)
{
	const struct evsel *leader = &evlist->events.items[evsel->leader];

	for (size_t i = leader->handles.len; leader != evsel && i--;) {
		const struct event_handle *handle = &leader->handles.items[i];

		if (handle->tid == place->tid && handle->cpu == place->cpu &&
		    handle->core == place->core)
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

/* Where an event in one kind's own terms does not count, cycles tell how long its task was there.
 */
static struct perf_event_attr attr_on(const struct evsel *evsel, const struct core_kind *kind)
{
	struct perf_event_attr attr = evsel->attr;

	if (kind && !event_attr__is_for_cores(&attr) &&
	    !evsel__counts_on(evsel, kind->cpus.items[0])) {
		attr.type = PERF_TYPE_HARDWARE;
		attr.config = PERF_COUNT_HW_CPU_CYCLES;
		attr.config1 = attr.config2 = attr.precise_ip = 0;
	}
	return core_kind__attr(kind, attr);
}

/* Opens @evsel where @handle says. Sets @missing if the machine lacks it, and that is allowed. */
static struct error *open_handle(struct opening *opening, struct evsel *evsel,
				 struct event_handle handle, bool *missing)
{
	int group = group_fd(opening->evlist, evsel, &handle);
	AUTO_FREE char *asked_for = mem__strdup(evsel->name);
	unsigned int precision = evsel->attr.precise_ip;
	const int *cgroup_fd = evsel->taskless ? NULL : opening->scope->cgroup_fd;
	struct attempt attempt = { .evsel = evsel };

	for (bool retry = true; retry;) {
		struct perf_event_attr attr = attr_on(evsel, handle.core);

		handle.fd = open_in_scope(&attr, &handle, cgroup_fd, group);
		if (handle.fd >= 0) {
			note_precision(opening, evsel, precision);
			return adopt(evsel, handle);
		}
		attempt.code = errno;
		if (attempt.code == ESRCH)
			return NULL;
		TRY(prepare_retry(opening, &attempt, &retry));
	}
	if (!opening->scope->allow_unsupported || !refusal__is_unsupported(attempt.code))
		return refusal__explain(attempt.code, evsel->implicit ? "events" : asked_for,
					&evsel->attr, handle.tid);
	*missing = true;
	return NULL;
}

static bool has_cpu(const struct u32_vec *cpus, uint32_t cpu)
{
	vec__for_each(member, cpus)
		if (*member == cpu)
			return true;
	return false;
}

bool evsel__counts_on(const struct evsel *evsel, uint32_t cpu)
{
	return !evsel->cpus.len || cpu == SCOPE_ANY || has_cpu(&evsel->cpus, cpu);
}

/* A group must stay within one PMU, so all of it is opened for each kind of core, or none. */
static bool is_opened_by_core(const struct evlist *evlist, const struct evsel *evsel)
{
	vec__for_each(member, &evlist->events)
		if (member->leader == evsel->leader &&
		    (event_attr__is_for_cores(&member->attr) ||
		     core_kinds__owner(&evlist->cores, &member->attr)))
			return evlist->cores.len;
	return false;
}

static struct error *open_on_cpu(struct opening *opening, struct evsel *evsel, int tid,
				 uint32_t cpu, bool *missing)
{
	struct event_handle handle = { .tid = tid, .cpu = (int)cpu };

	if (!is_opened_by_core(opening->evlist, evsel))
		return open_handle(opening, evsel, handle, missing);
	vec__for_each(kind, &opening->evlist->cores) {
		handle.core = kind;
		if (cpu == SCOPE_ANY || has_cpu(&kind->cpus, cpu))
			TRY(open_handle(opening, evsel, handle, missing));
	}
	return NULL;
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

/* One kind's event is opened for the other kinds too, which tells how long its task was there. */
static bool has_own_handle(const struct evsel *evsel)
{
	vec__for_each(handle, &evsel->handles)
		if (!handle->core || evsel__counts_on(evsel, handle->core->cpus.items[0]))
			return true;
	return false;
}

static struct error *open_on_thread(struct opening *opening, struct evsel *evsel, uint32_t tid)
{
	const struct u32_vec *cpus = evsel->own_cpus ? &evsel->cpus : &opening->scope->cpus;
	bool missing = false;

	if (evsel->unsupported || (evsel->taskless && evsel->handles.len))
		return NULL;
	replace_missing_leader(opening->evlist, evsel);
	vec__for_each(cpu, cpus)
		if (evsel__counts_on(evsel, *cpu))
			TRY(open_on_cpu(opening, evsel, evsel->taskless ? -1 : (int)tid, *cpu,
					&missing));
	evsel->unsupported = missing && !has_own_handle(evsel);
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

static void find_cores(struct evlist *evlist)
{
	bool needed = false;

	vec__for_each(evsel, &evlist->events)
		needed |= event_attr__is_for_cores(&evsel->attr) ||
			  evsel->attr.type == PERF_TYPE_RAW || evsel->attr.type >= PERF_TYPE_MAX;
	if (needed && !evlist->cores.len)
		core_kinds__find(&evlist->cores, evlist->pmu_directory);
	vec__for_each(evsel, &evlist->events) {
		const struct core_kind *owner = core_kinds__owner(&evlist->cores, &evsel->attr);

		if (owner && !evsel->cpus.len)
			vec__append(&evsel->cpus, owner->cpus.items, owner->cpus.len);
	}
}

struct error *evlist__open(struct evlist *evlist, const struct event_scope *scope,
			   struct feedback *feedback)
{
	struct opening opening = { .evlist = evlist, .scope = scope };

	restrict_levels(evlist);
	find_cores(evlist);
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
	if (opening.precision_lowered)
		feedback__warn(feedback,
			       "this machine lacks the precision that 'p' asks for; using "
			       "the best that it has");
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

int event_attr__try(const struct perf_event_attr *attr)
{
	AUTO_CLOSE int fd = perf_event_open(attr, 0, -1, -1);

	return fd < 0 ? errno : 0;
}

uint64_t event__max_frequency(void)
{
	return file__number("/proc/sys/kernel/perf_event_max_sample_rate", USUAL_MAX_FREQUENCY);
}
