/* Call stacks of known shapes. Usage: stacks SHAPE [NUMBER [EIGHTHS OF A SECOND]]. */
/* Build without sibling calls. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <signal.h>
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

/* Makes the compiler believe that @value is used. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum { ROUNDS = 200000, PAGE = 4096 };

static int number;

static FRAME void leaf(void)
{
	for (int i = 0; i < ROUNDS; i++)
		KEEP(i);
}

static FRAME void mid(void)
{
	leaf();
}

static FRAME void recurse(int depth)
{
	char locals[184];

	locals[0] = 0;
	KEEP(locals);
	if (depth > 1)
		recurse(depth - 1);
	else
		leaf();
}

static FRAME void deep(void)
{
	recurse(number);
}

static FRAME void untouched(void)
{
	char buffer[10 * PAGE];

	KEEP(buffer);
	mid();
}

static FRAME void above_untouched(void)
{
	untouched();
}

/* Its CFA is an expression. */
static FRAME void realigned(void)
{
	char aligned[64] __attribute__((aligned(64)));
	char *sized = __builtin_alloca(number + 1);

	KEEP(aligned);
	KEEP(sized);
	mid();
}

static FRAME void handler(int signal_number)
{
	KEEP(signal_number);
	mid();
}

/* Faults on its first instruction, so looking a byte back would name another function. */
static FRAME void victim(volatile char *page)
{
	*page = 1;
}

static char *guarded;

static FRAME void on_fault(int signal_number)
{
	handler(signal_number);
	mprotect(guarded, PAGE, PROT_WRITE);
}

/* NUMBER holds the flags of the handler. */
static FRAME void fault(void)
{
	static char other_stack[16 * PAGE];

	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault, .sa_flags = number }, NULL);
	guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	victim(guarded);
	munmap(guarded, PAGE);
}

static FRAME void vdso(void)
{
	struct timespec now;

	for (int i = 0; i < ROUNDS / 10; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static FRAME void plt(void)
{
	for (int i = 0; i < ROUNDS; i++)
		KEEP(pthread_getconcurrency());
}

static FRAME void kernel(void)
{
	for (int i = 0; i < ROUNDS / 100; i++)
		KEEP(getppid());
}

/* A new thread's first sample comes after a whole period, so NUMBER must outlast several. */
static FRAME void *in_thread(void *argument)
{
	for (int i = 0; i < number; i++)
		mid();
	return argument;
}

static FRAME void threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
}

/* Calls leaf() from x86-64 code that exists only in memory and keeps a frame pointer. */
static FRAME void jit(void)
{
	static const unsigned char code[] = {
		0x55, /* push %rbp */
		0x48, 0x89, 0xe5, /* mov %rsp, %rbp */
		0xff, 0xd7, /* call *%rdi */
		0x5d, /* pop %rbp */
		0xc3, /* ret */
	};
	static void *page;

	if (!page) {
		page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(page, code, sizeof(code));
	}
	((void (*)(void (*)(void)))page)(leaf);
}

static const struct {
	const char *name;
	void (*run)(void);
} shapes[] = {
	{ "mid", mid },
	{ "deep", deep },
	{ "untouched", above_untouched },
	{ "realigned", realigned },
	{ "fault", fault },
	{ "vdso", vdso },
	{ "plt", plt },
	{ "kernel", kernel },
	{ "threads", threads },
	{ "jit", jit },
};

int main(int argc, char **argv)
{
	long eighths = argc > 3 ? strtol(argv[3], NULL, 0) : 1;

	number = argc > 2 ? (int)strtol(argv[2], NULL, 0) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name))
			continue;
		while (clock() < eighths * CLOCKS_PER_SEC / 8)
			shapes[i].run();
		return 0;
	}
	return 2;
}
