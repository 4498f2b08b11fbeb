/*
 * Threads that wait in known ways. Build without sibling calls. Each function that is timed prints
 * its name and how many nanoseconds it took.
 *
 *	waiter rivals      four threads share one CPU: three spin in compete(), one sleeps in doze()
 *	waiter stall       sleeps for 0.1 s, stalls for 0.4 s in stall(), and sleeps for 0.1 s
 *	waiter server      look_up() waits for a global lock that reindex() holds, read_reply() for
 *a pipe and then a TCP socket; two more threads idle waiter hang        says "ready" when look_up()
 *waits for a lock, until standard input ends waiter rally N     two threads wake each other N times
 *each
 */
#define _GNU_SOURCE 1
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define MS 1000000L

enum { NAPS = 20 };

static struct {
	long entries;
	pthread_mutex_t lock;
} table = { 0, PTHREAD_MUTEX_INITIALIZER };
static int pipe_ends[2], socket_ends[2];
static sem_t turns[2];
static long rounds;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

#define TIMED(call)                                       \
	do {                                              \
		long start = now();                       \
		call();                                   \
		printf("%s %ld\n", #call, now() - start); \
	} while (0)

static pthread_t start_thread_in(void *(*function)(void *), long argument)
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, (void *)argument);
	return thread;
}

/* The other thread must be asleep before it is woken, however busy the machine is. */
static void await_sleep_of(pid_t tid)
{
	char path[64], state = 'R';

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	for (int asleep = 0; asleep < 3; asleep = state == 'S' ? asleep + 1 : 0) {
		FILE *file = fopen(path, "r");

		if (fscanf(file, "%*d %*s %c", &state) != 1)
			abort();
		fclose(file);
		usleep(10000);
	}
}

static FRAME void compete(void)
{
	for (long end = now() + 400 * MS; now() < end;)
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
}

static FRAME void doze(void)
{
	for (int i = 0; i < NAPS; i++)
		usleep(300);
}

/* A batch thread does not push another off its CPU when it wakes. */
static void *rival(void *dozes)
{
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	if (dozes)
		TIMED(doze);
	else
		TIMED(compete);
	return NULL;
}

static void rivals(void)
{
	pthread_t threads[4];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 4; i++)
		threads[i] = start_thread_in(rival, i == 3);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static FRAME void stall(void)
{
	usleep(400000);
}

static FRAME void look_up(void)
{
	pthread_mutex_lock(&table.lock);
	pthread_mutex_unlock(&table.lock);
}

static FRAME void read_reply(void)
{
	char byte;

	if (read(pipe_ends[0], &byte, 1) + read(socket_ends[0], &byte, 1) != 2)
		abort();
}

static FRAME void reindex(void)
{
	pthread_mutex_lock(&table.lock);
	sem_post(&turns[0]);
	await_sleep_of(getpid());
	pthread_mutex_unlock(&table.lock);
}

static FRAME void reply(int fd)
{
	await_sleep_of(getpid());
	if (write(fd, "", 1) != 1)
		abort();
}

static void *indexer(void *unused)
{
	pthread_setname_np(pthread_self(), "indexer");
	reindex();
	reply(pipe_ends[1]);
	reply(socket_ends[1]);
	return unused;
}

static void *await_work(void *polls)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

	while (polls)
		poll(NULL, 0, -1);
	pthread_mutex_lock(&lock);
	for (;;)
		pthread_cond_wait(&work, &lock);
}

static void connect_ends(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	socket_ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (pipe(pipe_ends) || bind(listener, name, size) || listen(listener, 1) ||
	    getsockname(listener, name, &size) || connect(socket_ends[0], name, size))
		abort();
	socket_ends[1] = accept(listener, NULL, NULL);
}

static void server(void)
{
	connect_ends();
	start_thread_in(await_work, 0);
	start_thread_in(await_work, 1);
	start_thread_in(indexer, 0);
	sem_wait(&turns[0]);
	TIMED(look_up);
	TIMED(read_reply);
}

static void *hold_until_told(void *unused)
{
	pthread_mutex_lock(&table.lock);
	sem_post(&turns[0]);
	await_sleep_of(getpid());
	puts("ready");
	fflush(stdout);
	getchar();
	pthread_mutex_unlock(&table.lock);
	return unused;
}

static FRAME void *rally(void *side)
{
	for (long i = 0; i < rounds; i++) {
		if (side)
			sem_wait(&turns[1]);
		sem_post(&turns[!side]);
		if (!side)
			sem_wait(&turns[0]);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	sem_init(&turns[0], 0, 0);
	sem_init(&turns[1], 0, 0);
	if (!strcmp(mode, "rivals")) {
		rivals();
	} else if (!strcmp(mode, "stall")) {
		usleep(100000);
		TIMED(stall);
		usleep(100000);
	} else if (!strcmp(mode, "server")) {
		server();
	} else if (!strcmp(mode, "hang")) {
		start_thread_in(hold_until_told, 0);
		sem_wait(&turns[0]);
		look_up();
	} else if (!strcmp(mode, "rally") && argc == 3) {
		rounds = atol(argv[2]);

		pthread_t other = start_thread_in(rally, 1);

		rally(NULL);
		pthread_join(other, NULL);
	} else {
		return 2;
	}
	return 0;
}
