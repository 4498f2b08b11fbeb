/* Allocations whose sums are known. The first argument names the scenario. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE static __attribute__((noinline))

enum { MB = 1 << 20 };

static void *volatile sink;

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI) */

SITE void churn(size_t size, size_t count)
{
	while (count--)
		free(sink = malloc(size));
}

SITE void churn_large(size_t size, size_t count)
{
	while (count--)
		free(sink = calloc(1, size));
}

SITE void leak(size_t size)
{
	sink = malloc(size);
}

SITE void *hold(size_t size)
{
	return sink = malloc(size);
}

static void nap(long milliseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = milliseconds * 1000000 }, NULL);
}

SITE void phases(void)
{
	void *held = hold(5000000);

	leak(1000);
	nap(100);
	free(held);
	churn(300, 7);
	nap(200);
	leak(2000);
	nap(100);
}

SITE void kin(void)
{
	void *block;

	sink = calloc(3, 1000);
	sink = memalign(64, 200);
	sink = aligned_alloc(64, 128);
	sink = valloc(10);
	sink = pvalloc(20);
	if (!posix_memalign(&block, 128, 40))
		sink = block;
	sink = realloc(hold(50), 60000);
	sink = reallocarray(hold(50), 7, 100000);
	sink = realloc(hold(50), 0);
	errno = 0;
	if (realloc(hold(77), (size_t)1 << 60) || errno != ENOMEM || malloc((size_t)1 << 60))
		abort();
}

static void *free_all(void *blocks)
{
	for (void **block = blocks; *block; block++)
		free(*block);
	churn(64, 500);
	leak(11);
	return NULL;
}

SITE void threads(void)
{
	void *blocks[4][101] = { 0 };
	pthread_t ids[4];

	for (int i = 0; i < 400; i++)
		blocks[i / 100][i % 100] = hold(1000);
	for (int i = 0; i < 4; i++)
		pthread_create(&ids[i], NULL, free_all, blocks[i]);
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

SITE void children(const char *self)
{
	void *inherited = hold(123456);

	if (!fork()) {
		free(inherited);
		leak(100);
		_exit(0);
	}
	if (!fork()) {
		hold(999);
		execl(self, self, "leak", "20000", NULL);
	}
	while (wait(NULL) > 0)
		;
}

/* Shells allocate between vfork and exec, on what is still their parent's heap. */
SITE void borrower(void)
{
	void *held = hold(5000);

	if (!vfork()) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		sink = hold(70); /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	free(sink);
	leak(10);
	free(held);
}

static void on_fiber(void)
{
	leak(100);
}

static void run_fiber(char *stack, size_t size)
{
	ucontext_t fiber, back;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	fiber.uc_link = &back;
	makecontext(&fiber, on_fiber, 0);
	swapcontext(&back, &fiber);
}

enum { STACK_SIZE = 192 << 10 };

/* The fiber's stack lies just below the thread's, and then a hole opens between them. */
static void *run_fibers(void *stacks)
{
	run_fiber(stacks, STACK_SIZE / 2);
	munmap((char *)stacks + STACK_SIZE / 2, STACK_SIZE / 2);
	run_fiber(stacks, STACK_SIZE / 2);
	return NULL;
}

SITE void fibers(void)
{
	char *stacks = mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_t id;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stacks + STACK_SIZE, STACK_SIZE);
	pthread_create(&id, &attributes, run_fibers, stacks);
	pthread_join(id, NULL);
}

static void *survive(void *first)
{
	pthread_join((pthread_t)first, NULL);
	nap(50);
	leak(321);
	return NULL;
}

SITE void survivor(void)
{
	pthread_t id;

	pthread_create(&id, NULL, survive, (void *)pthread_self());
	pthread_exit(NULL);
}

SITE void plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, "run"))();
	dlclose(library);
}

/* Says when it has begun, and goes on when its input ends. */
SITE void outlive(const char *self)
{
	char byte;

	leak(MB);
	puts("begun");
	fflush(stdout);
	while (read(0, &byte, 1) > 0)
		;
	errno = EDOM;
	churn(1, 300000);
	printf("errno %s\n", errno == EDOM ? "kept" : "changed");
	fflush(stdout);
	execl(self, self, "leak", "1", NULL);
}

int main(int argc, char **argv)
{
	const char *scenario = argv[1];

	if (!strcmp(scenario, "phases"))
		phases();
	if (!strcmp(scenario, "kin"))
		kin();
	if (!strcmp(scenario, "threads"))
		threads();
	if (!strcmp(scenario, "children"))
		children(argv[0]);
	if (!strcmp(scenario, "borrower"))
		borrower();
	if (!strcmp(scenario, "fibers"))
		fibers();
	if (!strcmp(scenario, "survivor"))
		survivor();
	if (!strcmp(scenario, "plugin"))
		plugin(argv[2]);
	if (!strcmp(scenario, "outlive"))
		outlive(argv[0]);
	if (!strcmp(scenario, "leak") || !strcmp(scenario, "crash"))
		leak(strtoul(argv[argc - 1], NULL, 10));
	if (!strcmp(scenario, "crash"))
		raise(SIGKILL);
	if (!strcmp(scenario, "sizes")) {
		churn(200, 5 * MB);
		churn_large(400 << 10, 2560);
	}
	if (!strcmp(scenario, "mapped")) {
		memset(mmap(NULL, 64 * MB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
		       64 * MB);
		nap(900);
	}
	return 0;
}

/* NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI) */
