#include "util/record/python/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/lock.h"
#include "util/base/parse.h"
#include "util/base/worker.h"
#include "util/record/procfs.h"

#ifndef sigev_notify_thread_id /* older versions of glibc lack the name */
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { MOST_WAITING_WORDS = 16 << 20 };

/*
 * A traced process cannot gain privileges, so a fork is let go at once, in case it is about to
 * execute sudo. It is traced again when it has run for a while, or slept for longer.
 */
#define FORK_RUNS_FOR (2 * NSEC_PER_MSEC)
#define FORK_SLEEPS_FOR (200 * NSEC_PER_MSEC)

struct traced_process {
	uint32_t pid;
	struct python_process_key key;
	struct python_process python;
	uint64_t fork_time; /* 0 unless we saw it forked */
	bool is_our_child;
};

struct tracee {
	struct traced_process process;
	struct python_thread thread;
	int event;
	uint64_t count; /* of the event, at the last sample */
};

struct python_tracer {
	struct perf_event_attr attr;
	struct u32_vec only_tids;
	bool inherits;
	struct worker worker;

	/* These are the worker's own. */
	struct u64_map tracees; /* by tid; a value is a pointer, or 0 once the thread has gone */
	struct python_reader *reader;
	struct python_sample sample;
	struct python_messages made;

	pthread_mutex_t lock; /* guards the rest */
	VEC(struct traced_process) wanted;
	struct python_messages messages;
	uint64_t salt;
	bool stopping;
	timer_t alarm; /* only a signal ends the worker's wait, so this rings while it has work */
	bool has_alarm;
};

bool python_process_key__read(struct python_process_key *key, uint32_t pid)
{
	enum { FIRST_AFTER_NAME = 3, CODE_START = 26, LARGEST_STAT = 4096 };
	AUTO_FREE char *path = mem__printf("/proc/%u/stat", pid);
	SCOPED(strbuf) struct strbuf line = { 0 };
	SCOPED(words) struct words fields = { 0 };
	uint64_t values[sizeof(*key) / sizeof(uint64_t)];

	*key = (struct python_process_key){ 0 };
	if (!succeeded(file__read(path, LARGEST_STAT, &line)) || !strchr(strbuf__text(&line), ')'))
		return false;
	words__split(&fields, strrchr(strbuf__text(&line), ')') + 1, " ");
	if (fields.len < CODE_START + ARRAY_SIZE(values))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = strtoull(fields.items[CODE_START - FIRST_AFTER_NAME + i], NULL, 10);
	memcpy(key, values, sizeof(*key));
	return key->code_start && key->code_end && key->stack_start;
}

static struct tracee *find_tracee(const struct python_tracer *tracer, uint32_t tid)
{
	const uint64_t *tracee = u64_map__find(&tracer->tracees, tid);

	return tracee ? (struct tracee *)(uintptr_t)*tracee : NULL;
}

static void tell(struct python_tracer *tracer, uint32_t tid, int change, int error)
{
	struct python_thread_news news = { { PYTHON_THREAD, 0, tid }, clock__now(), change, error };

	python_messages__add(&tracer->made, &news, sizeof(news));
}

/* The first period is a random part of one, so that short threads get their share. */
static int open_event(struct perf_event_attr attr, uint32_t tid)
{
	if (!attr.freq)
		attr.sample_period = 1 + hash__pair(tid, clock__now()) % attr.sample_period;

	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1,
					 PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_SETSIG, SIGURG) ||
	    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, (pid_t)tid }) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		return -1;
	return take_fd(&fd);
}

static void add_tracee(struct python_tracer *tracer, const struct traced_process *process,
		       uint32_t tid)
{
	struct tracee *tracee = NEW(struct tracee);

	*tracee =
		(struct tracee){ *process, { .tid = tid }, .event = open_event(tracer->attr, tid) };
	tell(tracer, tid, tracee->event < 0 ? PYTHON_THREAD_REFUSED : PYTHON_THREAD_TRACED, errno);
	*u64_map__at(&tracer->tracees, tid) = (uintptr_t)tracee;
}

static void remove_tracee(struct python_tracer *tracer, uint32_t tid)
{
	AUTO_FREE struct tracee *tracee = find_tracee(tracer, tid);

	if (!tracee)
		return;
	cleanup__close(&tracee->event);
	vec__free(&tracee->thread.pages);
	*u64_map__at(&tracer->tracees, tid) = 0;
	tell(tracer, tid, PYTHON_THREAD_LEFT, 0);
}

static bool is_target(const struct python_tracer *tracer, uint32_t tid)
{
	vec__for_each(only, &tracer->only_tids)
		if (*only == tid)
			return true;
	return tracer->inherits;
}

/* Returns whether there was a thread that we did not have yet. */
static bool seize_threads(struct python_tracer *tracer, const struct traced_process *process)
{
	uintptr_t options = PTRACE_O_TRACEEXEC |
			    (tracer->inherits ? PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK : 0);
	AUTO_VEC struct u32_vec tids = { 0 };
	bool seized = false;

	procfs__list_threads(process->pid, &tids);
	vec__for_each(tid, &tids) {
		if (find_tracee(tracer, *tid) || !is_target(tracer, *tid))
			continue;
		if (!ptrace(PTRACE_SEIZE, *tid, NULL, (void *)options)) {
			add_tracee(tracer, process, *tid);
			seized = true;
		} else if (*tid == process->pid && errno != ESRCH) {
			tell(tracer, *tid, PYTHON_THREAD_REFUSED, errno);
		}
	}
	return seized;
}

static void seize(struct python_tracer *tracer, struct traced_process process)
{
	struct python_process_key key;
	struct task_status status;

	if (!python_process_key__read(&key, process.pid) ||
	    memcmp(&key, &process.key, sizeof(key)) || !procfs__status(process.pid, &status))
		return;
	process.is_our_child = status.parent_pid == (uint32_t)getpid();
	while (seize_threads(tracer, &process))
		;
}

static void set_alarm(struct python_tracer *tracer)
{
	struct timespec every = { 0, tracer->wanted.len || tracer->stopping ? NSEC_PER_MSEC : 0 };
	struct timespec first = { 0, every.tv_nsec / 10 };

	if (tracer->has_alarm)
		timer_settime(tracer->alarm, 0, &(struct itimerspec){ every, first }, NULL);
}

static void want(struct python_tracer *tracer, struct traced_process process)
{
	HOLD(&tracer->lock);

	vec__push(&tracer->wanted, process);
	set_alarm(tracer);
}

static bool is_due(const struct traced_process *process)
{
	struct timespec used;
	clockid_t clock;

	return clock__now() >= process->fork_time + FORK_SLEEPS_FOR ||
	       clock_getcpuclockid((pid_t)process->pid, &clock) || clock_gettime(clock, &used) ||
	       used.tv_sec * NSEC_PER_SEC + used.tv_nsec >= FORK_RUNS_FOR;
}

/* Does what the other threads have asked for, and hands over our messages. */
static bool keep_up(struct python_tracer *tracer)
{
	HOLD(&tracer->lock);

	for (size_t i = tracer->wanted.len; i--;) {
		if (!is_due(&tracer->wanted.items[i]))
			continue;
		seize(tracer, tracer->wanted.items[i]);
		tracer->wanted.items[i] = tracer->wanted.items[--tracer->wanted.len];
		if (!tracer->wanted.len)
			set_alarm(tracer);
	}
	vec__append(&tracer->messages, tracer->made.items, tracer->made.len);
	tracer->made.len = 0;
	python_reader__set_salt(tracer->reader, tracer->salt);
	return !tracer->stopping;
}

static bool has_room(struct python_tracer *tracer)
{
	HOLD(&tracer->lock);

	return tracer->messages.len < MOST_WAITING_WORDS;
}

/* Returns the weight of the sample that ends it. The kernel varies it if there is a frequency. */
static uint64_t end_period(const struct python_tracer *tracer, struct tracee *tracee)
{
	uint64_t before = tracee->count;

	if (tracer->attr.freq) {
		if (read(tracee->event, &tracee->count, sizeof(before)) < 0)
			return 0;
	} else {
		if (!before)
			ioctl(tracee->event, PERF_EVENT_IOC_PERIOD, &tracer->attr.sample_period);
		tracee->count += tracer->attr.sample_period;
	}
	return tracee->count - before;
}

static void take_sample(struct python_tracer *tracer, struct tracee *tracee)
{
	struct python_sample *sample = &tracer->sample;

	sample->head = (struct python_message){ PYTHON_SAMPLE, 0, tracee->thread.tid };
	sample->pid = tracee->process.pid;
	sample->time = clock__now();
	sample->period = end_period(tracer, tracee);
	if (!has_room(tracer) ||
	    !python_sample__take(sample, &tracer->attr, tracee->process.key.stack_start,
				 &tracee->thread.pointer))
		return;
	python_reader__read(tracer->reader, &tracee->process.python, &tracee->thread, sample->time,
			    &tracer->made);
	python_messages__add(&tracer->made, sample,
			     offsetof(struct python_sample, stack) + sample->stack_size);
}

/* Returns the signal that the thread is to get. */
static int handle_signal(struct python_tracer *tracer, struct tracee *tracee, int signal)
{
	siginfo_t info;

	if (signal != SIGURG || ptrace(PTRACE_GETSIGINFO, tracee->thread.tid, NULL, &info) ||
	    info.si_code != POLL_IN || info.si_fd != tracee->event)
		return signal;
	take_sample(tracer, tracee);
	return 0;
}

static const struct tracee *any_thread_of(const struct python_tracer *tracer, uint32_t pid)
{
	const struct tracee *tracee = find_tracee(tracer, pid);

	for (size_t i = tracer->tracees.entries.len; !tracee && i--;) {
		tracee = (const void *)(uintptr_t)tracer->tracees.entries.items[i].value;
		if (tracee && tracee->process.pid != pid)
			tracee = NULL;
	}
	return tracee;
}

/* For the first stop of a new thread or process. Returns NULL if it has been let go. */
static struct tracee *meet(struct python_tracer *tracer, uint32_t tid)
{
	struct task_status status = { 0 };

	procfs__status(tid, &status);

	const struct tracee *creator = any_thread_of(tracer, status.pid == tid ? status.parent_pid :
										 status.pid);

	if (creator && status.pid != tid) {
		add_tracee(tracer, &creator->process, tid);
		return find_tracee(tracer, tid);
	}
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
	if (creator)
		want(tracer,
		     (struct traced_process){ tid, creator->process.key, creator->process.python,
					      clock__now(), false });
	return NULL;
}

/* A thread that executes a program takes over the id of its leader. */
static void leave_after_exec(struct python_tracer *tracer, uint32_t tid)
{
	unsigned long former_tid = tid;

	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former_tid);
	remove_tracee(tracer, former_tid);
	remove_tracee(tracer, tid);
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

static void handle_stop(struct python_tracer *tracer, uint32_t tid, int signal, int event)
{
	struct tracee *tracee = find_tracee(tracer, tid);

	if (event == PTRACE_EVENT_EXEC)
		leave_after_exec(tracer, tid);
	else if (!tracee && !(tracee = meet(tracer, tid)))
		return;
	else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) /* as by Ctrl-Z */
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
	else
		ptrace(PTRACE_CONT, tid, NULL,
		       (void *)(intptr_t)(event ? 0 : handle_signal(tracer, tracee, signal)));
}

/*
 * Returns false when the command has exited: collecting it would take its status from whoever
 * started it. A stop is only looked at, so that its signal is not lost if we are killed.
 */
static bool handle_next(struct python_tracer *tracer)
{
	siginfo_t info;

	if (waitid(P_ALL, 0, &info, WEXITED | WNOWAIT | __WALL | __WNOTHREAD)) {
		if (errno == ECHILD)
			pause();
		return true;
	}

	uint32_t tid = info.si_pid;
	const struct tracee *tracee = find_tracee(tracer, tid);

	if (info.si_code == CLD_TRAPPED) {
		handle_stop(tracer, tid, info.si_status & UINT8_MAX, info.si_status >> 8);
		return true;
	}
	if (tracee && tracee->process.is_our_child && tid == tracee->process.pid)
		return false;
	waitid(P_PID, tid, &info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
	remove_tracee(tracer, tid);
	return true;
}

static void wake(UNUSED int signal)
{
}

static struct error *create_alarm(struct python_tracer *tracer)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG };
	sigset_t signals;

	HOLD(&tracer->lock);

	event.sigev_notify_thread_id = gettid();
	if (timer_create(CLOCK_MONOTONIC, &event, &tracer->alarm))
		return error__system(errno, "cannot make a timer");
	tracer->has_alarm = true;
	set_alarm(tracer);
	sigaction(SIGURG, &(struct sigaction){ .sa_handler = wake }, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGURG);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	return NULL;
}

/* When this thread ends, the kernel lets its tracees go. */
static void run(void *context)
{
	struct python_tracer *tracer = context;

	worker__raise_priority();
	if (!succeeded(create_alarm(tracer)))
		return;
	while (keep_up(tracer) && handle_next(tracer))
		;
	vec__for_each(entry, &tracer->tracees.entries)
		remove_tracee(tracer, entry->key);
}

struct error *python_tracer__new(const struct perf_event_attr *attr, const struct u32_vec *tids,
				 struct python_tracer **result)
{
	struct python_tracer *tracer = NEW(struct python_tracer);

	tracer->attr = *attr;
	tracer->inherits = attr->inherit;
	tracer->attr.inherit = tracer->attr.disabled = tracer->attr.enable_on_exec = false;
	tracer->attr.exclude_kernel = tracer->attr.exclude_hv = true;
	tracer->attr.sample_type = tracer->attr.read_format = tracer->attr.precise_ip = 0;
	vec__append(&tracer->only_tids, tids->items, tids->len);
	tracer->reader = python_reader__new();
	pthread_mutex_init(&tracer->lock, NULL);

	struct error *error = worker__start(&tracer->worker, run, tracer);

	if (error)
		python_tracer__free(tracer);
	else
		*result = tracer;
	return error;
}

void python_tracer__stop(struct python_tracer *tracer)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->stopping = true;
	set_alarm(tracer);
	pthread_mutex_unlock(&tracer->lock);
	worker__join(&tracer->worker);

	HOLD(&tracer->lock);

	if (tracer->has_alarm)
		timer_delete(tracer->alarm);
	tracer->has_alarm = false;
}

void python_tracer__free(struct python_tracer *tracer)
{
	if (!tracer)
		return;
	python_tracer__stop(tracer);
	vec__free(&tracer->only_tids);
	u64_map__deinit(&tracer->tracees);
	python_reader__free(tracer->reader);
	vec__free(&tracer->made);
	vec__free(&tracer->wanted);
	vec__free(&tracer->messages);
	free(tracer);
}

void python_tracer__follow(struct python_tracer *tracer, uint32_t pid,
			   const struct python_process_key *key,
			   const struct python_process *process)
{
	want(tracer, (struct traced_process){ pid, *key, .python = *process });
}

void python_tracer__take(struct python_tracer *tracer, struct python_messages *messages,
			 uint64_t salt)
{
	struct python_messages emptied = { messages->items, 0, messages->cap };

	HOLD(&tracer->lock);

	*messages = tracer->messages;
	tracer->messages = emptied;
	tracer->salt = salt;
}
