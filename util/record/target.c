#include "util/record/target.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/parse.h"
#include "util/base/signals.h"
#include "util/base/subprocess.h"
#include "util/record/cgroups.h"
#include "util/record/processes.h"
#include "util/record/procfs.h"

/* How often we look whether attached tasks have exited. */
#define LOOK_INTERVAL (100 * NSEC_PER_MSEC)

struct target {
	const struct target_options *options;
	struct u32_vec online_cpus;
	uid_t user; /* if the options name one */
	struct workload workload;
	enum target_state state;
	bool command_exited;
	bool command_interrupted; /* by the same key, such as Ctrl-C, as we were */
	uint64_t next_look;
	int signal_fd, cgroup_fd, watched_fd;
	sigset_t previous_mask;
};

void target_options__deinit(struct target_options *options)
{
	vec__free(&options->pids);
	vec__free(&options->tids);
	vec__free(&options->cpus);
}

static bool has_tasks(const struct target_options *options)
{
	return options->pids.len || options->tids.len || options->user;
}

static bool has_command(const struct target_options *options)
{
	return options->command && options->command[0];
}

bool target_options__are_system_wide(const struct target_options *options)
{
	return !has_tasks(options) &&
	       (options->all_cpus || options->cpus.len || options->cgroup || !has_command(options));
}

bool target_options__are_a_command(const struct target_options *options)
{
	return !has_tasks(options) && !target_options__are_system_wide(options);
}

bool target__is_system_wide(const struct target *target)
{
	return target_options__are_system_wide(target->options);
}

bool target__is_a_cgroup(const struct target *target)
{
	return target->options->cgroup;
}

bool target__is_on_chosen_cpus(const struct target *target)
{
	return target->options->cpus.len;
}

bool target__enables_on_exec(const struct target *target)
{
	return target_options__are_a_command(target->options);
}

const char *target__command(const struct target *target)
{
	return target__enables_on_exec(target) ? target->options->command[0] : NULL;
}

/* Appends the members of @numbers that @unique lacks. */
static void add_unique(struct u32_vec *unique, const struct u32_vec *numbers)
{
	SCOPED(u64_map) struct u64_map seen = { 0 };

	vec__for_each(number, unique)
		*u64_map__at(&seen, *number) = true;
	vec__for_each(number, numbers)
		if (!(*u64_map__at(&seen, *number))++)
			vec__push(unique, *number);
}

static struct error *check_cpus(struct target *target)
{
	AUTO_FREE char *online = file__first_line("/sys/devices/system/cpu/online");

	if (!online)
		return error__new("cannot tell which CPUs are online; is /sys mounted?");
	TRY(parse__ranges(online, INT32_MAX, &target->online_cpus));
	vec__for_each(cpu, &target->options->cpus) {
		bool found = false;

		vec__for_each(candidate, &target->online_cpus)
			found |= *candidate == *cpu;
		if (!found)
			return error__new("CPU %u is not online; this machine has %s", *cpu,
					  online);
	}
	return NULL;
}

static struct error *check_tasks(const struct target *target)
{
	struct task_status status;

	if (has_tasks(target->options) && target->options->all_cpus)
		return error__new("-a measures all tasks, so it cannot go with -p, -t or -u");
	if (has_tasks(target->options) && target->options->cgroup)
		return error__new("-G measures a whole cgroup, so it cannot go with -p, -t or -u");
	if (has_tasks(target->options) && !procfs__is_ours())
		return error__new("/proc is not that of this pid namespace; mount one, as "
				  "'unshare --mount-proc' does");
	vec__for_each(pid, &target->options->pids)
		if (!procfs__status(*pid, &status))
			return error__new("there is no process %u", *pid);
	vec__for_each(tid, &target->options->tids)
		if (!procfs__status(*tid, &status))
			return error__new("there is no thread %u", *tid);
	return NULL;
}

static struct error *find_user(struct target *target)
{
	const char *name = target->options->user;
	const struct passwd *account = getpwnam(name);
	AUTO_VEC struct u32_vec pids = { 0 };
	uint64_t number = account ? account->pw_uid : 0;

	if (!account && !succeeded(parse__number(name, UINT32_MAX, &number)))
		return error__new("there is no user '%s'", name);
	target->user = (uid_t)number;
	processes__add_of_user(target->user, &pids);
	return pids.len ? NULL : error__new("user %s has no process that you may measure", name);
}

static struct error *catch_signals(struct target *target)
{
	sigset_t caught = signals__ending();

	/* A shell has its background jobs ignore SIGINT, yet scripts stop us with it. */
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	if (target->options->catch_sigusr2)
		sigaddset(&caught, SIGUSR2);

	target->signal_fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (target->signal_fd < 0)
		return error__system(errno, "cannot catch signals");
	pthread_sigmask(SIG_BLOCK, &caught, &target->previous_mask);
	return NULL;
}

/* Its number is 0 if no signal is pending. */
static struct signalfd_siginfo take_signal(const struct target *target)
{
	struct signalfd_siginfo info;

	if (read(target->signal_fd, &info, sizeof(info)) != sizeof(info))
		info = (struct signalfd_siginfo){ 0 };
	return info;
}

static void drop_signals(const struct target *target)
{
	while (take_signal(target).ssi_signo)
		;
}

static void release_signals(struct target *target)
{
	if (target->signal_fd < 0)
		return;
	drop_signals(target);
	close(take_fd(&target->signal_fd));
	pthread_sigmask(SIG_SETMASK, &target->previous_mask, NULL);
}

struct error *target__new(const struct target_options *options, struct target **result)
{
	AUTO(target) struct target *target = NEW(struct target);

	target->options = options;
	target->signal_fd = target->cgroup_fd = target->watched_fd = -1;
	TRY(check_cpus(target));
	TRY(check_tasks(target));
	if (options->user)
		TRY(find_user(target));
	if (options->cgroup)
		TRY(cgroup__open(options->cgroup, &target->cgroup_fd));
	if (has_command(target->options))
		TRY(workload__prepare(&target->workload, options->command, options->command_streams,
				      options->command_variables));
	TRY(catch_signals(target));
	*result = TAKE(target);
	return NULL;
}

void target__free(struct target *target)
{
	if (!target)
		return;
	target__finish(target);
	cleanup__close(&target->cgroup_fd);
	vec__free(&target->online_cpus);
	free(target);
}

/* Appends the processes that @tids belong to. */
static void add_owners(struct u32_vec *pids, const struct u32_vec *tids)
{
	AUTO_VEC struct u32_vec owners = { 0 };
	struct task_status status;

	vec__for_each(tid, tids)
		if (procfs__status(*tid, &status))
			vec__push(&owners, status.pid);
	add_unique(pids, &owners);
}

static bool inherits(const struct target_options *options)
{
	return !options->no_inherit && (options->pids.len || !options->tids.len);
}

/* Fills an empty @pids with the processes of which every thread is measured. */
static void list_whole_processes(const struct target *target, struct u32_vec *pids)
{
	AUTO_VEC struct u32_vec users = { 0 };

	if (target__enables_on_exec(target))
		vec__push(pids, target->workload.pid);
	add_owners(pids, &target->options->pids);
	if (inherits(target->options))
		processes__add_descendants(pids);
	if (target->options->user)
		processes__add_of_user(target->user, &users);
	add_unique(pids, &users);
}

void target__list_processes(const struct target *target, struct u32_vec *pids)
{
	if (has_tasks(target->options))
		list_whole_processes(target, pids);
	add_owners(pids, &target->options->tids);
	if (target__is_system_wide(target))
		procfs__list_processes(pids);
}

static void list_threads(const struct target *target, bool whole_processes, struct u32_vec *tids)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	list_whole_processes(target, &pids);
	if (whole_processes)
		add_owners(&pids, &target->options->tids);
	vec__for_each(pid, &pids)
		procfs__list_threads(*pid, tids);
	add_unique(tids, &target->options->tids);
}

void target__list_threads(const struct target *target, struct u32_vec *tids)
{
	if (target__enables_on_exec(target) && !inherits(target->options))
		vec__push(tids, target->workload.pid);
	else
		list_threads(target, false, tids);
}

void target__scope(const struct target *target, enum target_purpose purpose,
		   struct event_scope *scope)
{
	/* A process may be moved into the cgroup long after it has mapped its code. */
	if (target->options->cgroup && purpose != TARGET_TRACK)
		scope->cgroup_fd = &target->cgroup_fd;
	if (has_tasks(target->options))
		list_threads(target, purpose == TARGET_TRACK, &scope->tids);
	else if (target__is_system_wide(target))
		vec__push(&scope->tids, SCOPE_ANY);
	else
		vec__push(&scope->tids, target->workload.pid);

	if (target->options->cpus.len && purpose != TARGET_TRACK)
		add_unique(&scope->cpus, &target->options->cpus);
	else if (purpose != TARGET_COUNT || target__is_system_wide(target))
		add_unique(&scope->cpus, &target->online_cpus);
	else
		vec__push(&scope->cpus, SCOPE_ANY);
}

void target__configure(const struct target *target, struct perf_event_attr *attr, bool is_leader)
{
	attr->inherit = inherits(target->options);
	attr->disabled = is_leader;
	attr->enable_on_exec = is_leader && target__enables_on_exec(target);
}

struct error *target__start(struct target *target, struct feedback *feedback)
{
	if (!has_command(target->options))
		return NULL;
	TRY(workload__start(&target->workload));
	if (target__enables_on_exec(target) && procfs__is_closed(target->workload.pid))
		feedback__warn(
			feedback,
			"%s is setuid or unreadable, so the kernel will not let you measure it; "
			"run as root",
			target->workload.name);
	return NULL;
}

static bool any_task_lives(const struct target *target)
{
	struct task_status status;

	vec__for_each(pid, &target->options->pids)
		if (procfs__status(*pid, &status) && (!status.exited || status.threads > 1))
			return true;
	vec__for_each(tid, &target->options->tids)
		if (procfs__status(*tid, &status) && !status.exited)
			return true;
	return target->options->user;
}

static void look_at_tasks(struct target *target)
{
	if (clock__now() < target->next_look)
		return;
	target->next_look = has_tasks(target->options) ? clock__now() + LOOK_INTERVAL : NEVER;
	if (has_tasks(target->options) && !any_task_lives(target))
		target->state = TARGET_ENDED;
}

static void poll_until(struct pollfd *fds, size_t count, uint64_t deadline)
{
	uint64_t now = clock__now(), left = MAX(deadline, now) - now;
	struct timespec timeout = { (time_t)(left / NSEC_PER_SEC), (long)(left % NSEC_PER_SEC) };

	ppoll(fds, count, &timeout, NULL);
}

void target__watch(struct target *target, int fd)
{
	target->watched_fd = fd;
}

void target__end(struct target *target)
{
	if (target->state == TARGET_RUNNING)
		target->state = TARGET_ENDED;
}

enum target_state target__wait(struct target *target, int fd, uint64_t deadline)
{
	enum { SIGNALS, COMMAND, CALLER, WATCHED };

	while (target->state == TARGET_RUNNING) {
		struct pollfd fds[] = {
			[SIGNALS] = { target->signal_fd, POLLIN, 0 },
			[COMMAND] = { target->workload.pid ? target->workload.exit_fd : -1, POLLIN,
				      0 },
			[CALLER] = { fd, POLLIN, 0 },
			[WATCHED] = { target->watched_fd, POLLIN, 0 },
		};

		poll_until(fds, ARRAY_SIZE(fds), MIN(deadline, target->next_look));

		struct signalfd_siginfo caught = { 0 };

		if (fds[SIGNALS].revents)
			caught = take_signal(target);
		if (caught.ssi_signo == SIGUSR2 && target->options->catch_sigusr2)
			return TARGET_GOT_SIGUSR2;
		target->command_exited = fds[COMMAND].revents;
		target->command_interrupted =
			(caught.ssi_signo == SIGINT || caught.ssi_signo == SIGQUIT) &&
			caught.ssi_code == SI_KERNEL && getpgid(target->workload.pid) == getpgrp();
		if (caught.ssi_signo)
			target->state = TARGET_INTERRUPTED;
		else if (target->command_exited)
			target->state = TARGET_ENDED;
		else
			look_at_tasks(target);
		if (fds[CALLER].revents || fds[WATCHED].revents || clock__now() >= deadline)
			break;
	}
	return target->state;
}

/* Returns 0 when the command has exited, or else the signal that cut the wait short. */
static int await_command(const struct target *target)
{
	struct pollfd fds[] = { { target->workload.exit_fd, POLLIN, 0 },
				{ target->signal_fd, POLLIN, 0 } };

	drop_signals(target);
	TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1));
	return fds[0].revents ? 0 : (int)take_signal(target).ssi_signo;
}

/* A command that got Ctrl-C may clean up in peace. Each further signal takes the next step. */
static int end_command(struct target *target)
{
	if (target->command_interrupted)
		await_command(target);
	workload__terminate(&target->workload);

	int second_signal = await_command(target);

	if (!second_signal)
		return workload__finish(&target->workload);
	workload__abandon(&target->workload);
	return subprocess__shell_status(W_EXITCODE(0, second_signal));
}

int target__finish(struct target *target)
{
	bool watched = target->workload.pid && target->workload.exit_fd >= 0;
	int status = watched ? end_command(target) : workload__finish(&target->workload);
	bool outlasted_tasks = target->state == TARGET_ENDED && !target->command_exited;

	release_signals(target);
	return outlasted_tasks ? 0 : status;
}
