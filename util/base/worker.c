#include "util/base/worker.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { MOST_WORKERS = 16 };

/* As main() has. A walk down a call tree recurses, and musl would give only 128 KB. */
enum { STACK_SIZE = 8 << 20 };

static void *worker_main(void *argument)
{
	struct worker *worker = argument;

	worker->run(worker->context);
	return NULL;
}

struct error *worker__start(struct worker *worker, void (*run)(void *context), void *context)
{
	pthread_attr_t attributes;
	sigset_t all, previous;

	*worker = (struct worker){ .run = run, .context = context };
	sigfillset(&all);
	sigdelset(&all, SIGBUS); /* see file__survive_truncation() */
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	int code = pthread_create(&worker->thread, &attributes, worker_main, worker);

	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	worker->running = !code;
	return code ? error__system(code, "cannot start a thread") : NULL;
}

/* Anyone may ask for a short time slice, which since Linux 6.12 preempts longer ones. */
void worker__raise_priority(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { .size = sizeof(attr), .runtime = 100 * NSEC_PER_USEC };

	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	attr.nice = getpriority(PRIO_PROCESS, gettid());
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

void worker__join(struct worker *worker)
{
	if (worker->running)
		pthread_join(worker->thread, NULL);
	worker->running = false;
}

size_t workers__most(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? MOST_WORKERS :
							   MIN(CPU_COUNT(&cpus), MOST_WORKERS);
}
