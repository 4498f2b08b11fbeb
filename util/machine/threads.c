#include "util/machine/threads.h"

#include "util/symbol/maps.h"

/*
 * A thread is still sampled for a moment after its EXIT record, so it is kept for at least this
 * many further exits.
 */
enum { EXITS_BETWEEN_SWEEPS = 256 };

/* A process whose maps are its own counts for more exits, which bounds what the dead hold. */
enum { MAPS_PER_EXIT = 1024 };

enum { IDLE_TID = 0 };

struct process {
	struct maps maps;
	size_t task_count;
};

enum task_state { TASK_RUNNING, TASK_EXITED, TASK_LONG_GONE };

struct thread_entry {
	struct thread thread;
	struct process *process;
	enum task_state state;
};

static void thread_entry__leave_process(struct thread_entry *task)
{
	struct process *process = TAKE(task->process);

	if (process && !--process->task_count) {
		maps__deinit(&process->maps);
		free(process);
	}
}

static void thread_entry__join(struct thread_entry *task, struct process *process)
{
	process->task_count++;
	thread_entry__leave_process(task);
	task->process = process;
	task->thread.maps = &process->maps;
}

static void thread_entry__free(struct thread_entry *task)
{
	thread_entry__leave_process(task);
	free(task);
}

static void set_comm(struct threads *threads, struct thread_entry *task, const char *comm)
{
	task->thread.comm = intern_table__keep(&threads->comms, comm);
	task->thread.serial = ++threads->last_serial;
}

/* Gives @task the @comm that a record states, or if that is NULL the one that perf makes up. */
static void name(struct threads *threads, struct thread_entry *task, const char *comm)
{
	char made_up[sizeof(":-2147483648")];

	if (!comm && task->thread.tid == IDLE_TID)
		comm = "swapper";
	task->thread.named = comm;
	if (!comm)
		snprintf(made_up, sizeof(made_up), ":%d", (int)task->thread.tid);
	set_comm(threads, task, comm ? comm : made_up);
}

static struct thread_entry *find(const struct threads *threads, uint32_t tid)
{
	hash_index__for_each(slot, &threads->by_tid, hash__mix(0, tid))
		if (threads->tasks.items[slot->handle]->thread.tid == tid)
			return threads->tasks.items[slot->handle];
	return NULL;
}

static void add(struct threads *threads, struct thread_entry *task)
{
	hash_index__add(&threads->by_tid, hash__mix(0, task->thread.tid), threads->tasks.len);
	vec__push(&threads->tasks, task);
}

/* A new thread of @process. It takes the place of an earlier one with its id. */
static struct thread_entry *start(struct threads *threads, uint32_t pid, uint32_t tid,
				  struct process *process, const char *comm)
{
	struct thread_entry *task = find(threads, tid);

	if (!task) {
		task = NEW(struct thread_entry);
		task->thread.tid = tid;
		add(threads, task);
	}
	task->thread.pid = pid;
	task->state = TASK_RUNNING;
	thread_entry__join(task, process);
	name(threads, task, comm);
	return task;
}

/* The process that a new thread belongs to: its leader's, or a new one if it is the leader. */
static struct process *process_for(struct threads *threads, uint32_t pid, uint32_t tid)
{
	struct thread_entry *leader;

	if (pid == tid || pid == RECORD_UNKNOWN)
		return NEW(struct process);
	leader = find(threads, pid);
	if (!leader || leader->thread.pid != pid)
		leader = start(threads, pid, pid, NEW(struct process), NULL);
	return leader->process;
}

/* A known id in another process was reused, and the FORK record that said so is lost. */
static bool thread_entry__is(const struct thread_entry *task, uint32_t pid, uint32_t tid)
{
	return task && task->thread.tid == tid &&
	       (task->thread.pid == pid || pid == RECORD_UNKNOWN);
}

static struct thread_entry *get(struct threads *threads, uint32_t pid, uint32_t tid)
{
	struct thread_entry *task = find(threads, tid);

	if (thread_entry__is(task, pid, tid))
		return task;
	return start(threads, pid, tid, process_for(threads, pid, tid), NULL);
}

struct thread *threads__get(struct threads *threads, uint32_t pid, uint32_t tid)
{
	if (!thread_entry__is(threads->last_found, pid, tid))
		threads->last_found = get(threads, pid, tid);
	return &threads->last_found->thread;
}

const struct maps *threads__maps(const struct threads *threads, uint32_t pid)
{
	const struct thread_entry *leader = find(threads, pid);

	return leader ? leader->thread.maps : NULL;
}

void threads__list(const struct threads *threads, struct thread_list *list)
{
	SCOPED(u64_map) struct u64_map listed_pids = { 0 };

	vec__for_each(task, &threads->tasks) {
		const struct thread *thread = &(*task)->thread;
		const struct thread_entry *leader = find(threads, thread->pid);

		if ((*task)->state != TASK_RUNNING || !leader)
			continue;
		if (!(*u64_map__at(&listed_pids, thread->pid))++)
			vec__push(list, &leader->thread);
		if (*task != leader)
			vec__push(list, thread);
	}
}

void threads__fork(struct threads *threads, const struct record *record)
{
	struct thread_entry *parent = find(threads, record->fork.parent_tid);
	struct process *process = process_for(threads, record->pid, record->tid);

	if (!thread_entry__is(parent, record->fork.parent_pid, record->fork.parent_tid))
		parent = NULL;
	if (record->pid == record->tid && !record->fork.synthesized) {
		const struct thread_entry *source = parent ? parent :
							     find(threads, record->fork.parent_pid);

		if (source)
			maps__copy(&process->maps, &source->process->maps);
	}
	start(threads, record->pid, record->tid, process,
	      parent && parent->thread.named ? parent->thread.comm : NULL);
}

void threads__comm(struct threads *threads, const struct record *record)
{
	/* Records without times may be out of order, and the new program's maps already here. */
	if (record->comm.exec && record->time)
		start(threads, record->pid, record->tid, NEW(struct process), record->comm.name);
	else
		name(threads, get(threads, record->pid, record->tid), record->comm.name);
}

/* A leader outlives the rest of its process, because new threads find the process through it. */
static bool thread_entry__is_needed(const struct thread_entry *task)
{
	return task->state != TASK_LONG_GONE ||
	       (task->thread.tid == task->thread.pid && task->process->task_count > 1);
}

/* Drops the threads that had already exited at the previous sweep. */
static void sweep(struct threads *threads)
{
	size_t count = threads->tasks.len;

	threads->tasks.len = 0;
	hash_index__deinit(&threads->by_tid);
	for (size_t i = 0; i < count; i++) {
		struct thread_entry *task = threads->tasks.items[i];

		if (!thread_entry__is_needed(task)) {
			thread_entry__free(task);
			continue;
		}
		if (task->state == TASK_EXITED)
			task->state = TASK_LONG_GONE;
		add(threads, task);
	}
	threads->last_found = NULL;
	threads->exits = 0;
}

void threads__exit(struct threads *threads, const struct record *record)
{
	struct thread_entry *task = find(threads, record->tid);

	if (!thread_entry__is(task, record->pid, record->tid))
		return;
	task->state = TASK_EXITED;
	threads->exits++;
	if (record->pid == record->tid && !task->process->maps.users)
		threads->exits += task->process->maps.count / MAPS_PER_EXIT;
	/* A sweep visits every thread, so a large table waits longer for it. */
	if (threads->exits >= MAX((size_t)EXITS_BETWEEN_SWEEPS, threads->tasks.len / 4))
		sweep(threads);
}

void threads__deinit(struct threads *threads)
{
	vec__for_each(task, &threads->tasks)
		thread_entry__free(*task);
	vec__free(&threads->tasks);
	hash_index__deinit(&threads->by_tid);
	intern_table__deinit(&threads->comms);
}
