/* What /proc says about running tasks. Any of them may be gone by the time that it is asked. */
#pragma once

#include "util/base/strbuf.h"

enum { COMM_SIZE = 64 }; /* /proc gives kernel threads longer names than records do */

struct task_status {
	uint32_t pid, parent_pid;
	uint32_t threads; /* of its process, counting a leader that has exited */
	bool exited; /* but not yet reaped */
	bool runnable; /* or running */
};

/* Whether /proc is mounted, and numbers tasks as we do. */
bool procfs__is_ours(void);

/* Whether a process is closed to us, as after it has executed a setuid program. */
bool procfs__is_closed(uint32_t pid);

/* Returns false if there is no such thread. */
bool procfs__status(uint32_t tid, struct task_status *status);
bool procfs__comm(uint32_t tid, char comm[COMM_SIZE]);

/* Where in user space a thread waits. Fails if it runs, or if we may not trace it. */
bool procfs__blocked_at(uint32_t tid, uint64_t *pc, uint64_t *sp);

/* The address of the futex that a thread waits for; 0 if it does not, or we may not trace it. */
uint64_t procfs__futex(uint32_t tid);

/*
 * Appends a thread's stack in the kernel, which only root may read. Each line is
 * "[<0>] NAME+0xOFFSET/0xSIZE".
 */
bool procfs__kernel_stack(uint32_t tid, struct strbuf *text);

/* Whether we number tasks as the kernel itself does, and not as a container does. */
bool procfs__in_first_pid_namespace(void);

/* Both append. A process's leader comes before its other threads. */
void procfs__list_processes(struct u32_vec *pids);
void procfs__list_threads(uint32_t pid, struct u32_vec *tids);
