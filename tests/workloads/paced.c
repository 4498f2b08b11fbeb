/*
 * Work and waiting in amounts that are known. Build without sibling calls.
 *
 *	paced spin MS             uses MS of CPU time in spin()
 *	paced touch PAGES         causes exactly PAGES page faults in touch()
 *	paced crowd THREADS PAGES starts the threads, says "ready", and has each touch PAGES pages
 *	                          once standard input gives a byte or ends
 *	paced relay THREADS PAGES the same, but once there are THREADS, the newest goes on starting
 *	                          another each millisecond; prints how many there were
 *	paced stages              spins in early(), says "ready", awaits a byte, and spins in late()
 *	paced waits               blocks in nap() and in contend(), and prints for how many ns
 *	paced amdahl              spins alone in serial(), then as long on two CPUs in parallel()
 */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#if defined(__clang__)
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define MS 1000000L

enum { SMALL_STACK = 1 << 17, STAGE_MS = 250 };

static pthread_barrier_t barrier;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

/* An inlined function would take the samples from its callers. */
#define burn(ms)                                                \
	for (long end = now(CLOCK_THREAD_CPUTIME_ID) + (ms)*MS; \
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)               \
		for (int i = 0; i < 500000; i++)                \
	__asm__ volatile("")

static FRAME void spin(long ms)
{
	burn(ms);
}

static FRAME void early(void)
{
	burn(STAGE_MS);
}

static FRAME void late(void)
{
	burn(STAGE_MS);
}

static FRAME void serial(void)
{
	burn(STAGE_MS);
}

static FRAME void parallel(void)
{
	burn(STAGE_MS);
}

static FRAME void touch(volatile char *memory, long pages, long page_size)
{
	while (pages--)
		memory[pages * page_size] = 1;
}

static void touch_pages(long pages)
{
	long page_size = getpagesize();
	char *memory = mmap(NULL, pages * page_size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);

	madvise(memory, pages * page_size, MADV_NOHUGEPAGE);
	touch(memory, pages, page_size);
	munmap(memory, pages * page_size);
}

static void await_go(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static void *member(void *pages)
{
	pthread_barrier_wait(&barrier);
	touch_pages((long)pages);
	return NULL;
}

static void crowd(long count, long pages)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], &small, member, (void *)pages);
	await_go();
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic long runners, finished, least_runners;
static _Atomic int stopping;

static void *runner(void *pages)
{
	pthread_attr_t small;
	pthread_t next;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	if (runners >= least_runners)
		usleep(1000);
	if (!stopping && runners < 4 * least_runners) {
		runners++;
		if (pthread_create(&next, &small, runner, pages))
			abort();
	}
	pthread_rwlock_rdlock(&gate);
	touch_pages((long)pages);
	finished++;
	return NULL;
}

static void relay(long count, long pages)
{
	pthread_t first;

	least_runners = count;
	runners = 1;
	pthread_rwlock_wrlock(&gate);
	pthread_create(&first, NULL, runner, (void *)pages);
	while (runners < count)
		usleep(1000);
	await_go();
	stopping = 1;
	pthread_rwlock_unlock(&gate);
	while (finished < runners)
		usleep(1000);
	printf("%ld\n", (long)runners);
}

static FRAME void nap(void)
{
	usleep(600000);
}

static FRAME void contend(void)
{
	pthread_mutex_lock(&lock);
}

static void *hold_lock(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&barrier);
	spin(200);
	pthread_mutex_unlock(&lock);
	return unused;
}

static void timed(const char *name, void (*wait)(void))
{
	long start = now(CLOCK_MONOTONIC);

	wait();
	printf("%s %ld\n", name, now(CLOCK_MONOTONIC) - start);
}

static void waits(void)
{
	pthread_t holder;

	timed("nap", nap);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&holder, NULL, hold_lock, NULL);
	pthread_barrier_wait(&barrier);
	timed("contend", contend);
	pthread_join(holder, NULL);
}

/* Runs parallel() on the allowed CPU with this number. */
static void *on_own_cpu(void *number)
{
	cpu_set_t allowed, own;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	CPU_ZERO(&own);
	for (long cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && seen++ == (long)number)
			CPU_SET(cpu, &own);
	sched_setaffinity(0, sizeof(own), &own);
	pthread_barrier_wait(&barrier);
	parallel();
	return NULL;
}

static void amdahl(void)
{
	pthread_t other;

	serial();
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&other, NULL, on_own_cpu, (void *)1);
	on_own_cpu((void *)0);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "spin") && argc == 3) {
		spin(atol(argv[2]));
	} else if (!strcmp(mode, "touch") && argc == 3) {
		touch_pages(atol(argv[2]));
	} else if (!strcmp(mode, "crowd") && argc == 4) {
		crowd(atol(argv[2]), atol(argv[3]));
	} else if (!strcmp(mode, "stages")) {
		early();
		await_go();
		late();
	} else if (!strcmp(mode, "relay") && argc == 4) {
		relay(atol(argv[2]), atol(argv[3]));
	} else if (!strcmp(mode, "waits")) {
		waits();
	} else if (!strcmp(mode, "amdahl")) {
		amdahl();
	} else {
		return 2;
	}
	return 0;
}
