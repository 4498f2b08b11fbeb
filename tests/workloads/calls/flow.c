/* Control flow that is more than calls and returns. The argument names a scenario. */
#include <errno.h>
#include <execinfo.h>
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "traced.h"

#define UNTRACED __attribute__((no_instrument_function, patchable_function_entry(0)))

static char *program;
static sigjmp_buf landing;
static volatile sig_atomic_t signals_handled;

TRACED int leaf(int number)
{
	return number + 1;
}

TRACED int tail_second(int number)
{
	return leaf(number + 10);
}

TRACED int tail_first(int number)
{
	return tail_second(number + 100);
}

static UNTRACED void tail_calls(void)
{
	CHECK(tail_first(1) == 112);
	leaf(2);
}

TRACED int descend(int levels)
{
	int below = levels ? descend(levels - 1) : 0;

	NO_TAIL_CALL();
	return below + 1;
}

static UNTRACED void recursion(void)
{
	CHECK(descend(49999) == 50000);
}

TRACED void jumper(int levels)
{
	if (levels == 0)
		siglongjmp(landing, 1);
	if (levels > 0)
		jumper(levels - 1);
	NO_TAIL_CALL();
}

/* Its stack arguments put its return address below that of the call that was jumped out of. */
TRACED int lower(int a, int b, int c, int d, int e, int f, int g)
{
	return a + b + c + d + e + f + g;
}

TRACED void jump(void)
{
	if (!sigsetjmp(landing, 1))
		jumper(1);
	lower(1, 1, 1, 1, 1, 1, 1);
}

TRACED void *worker(void *count)
{
	for (long i = 0; i < (long)count; i++)
		leaf(0);
	return NULL;
}

static UNTRACED void run_threads(int rounds, long calls)
{
	pthread_t threads[4];

	while (rounds--) {
		for (int i = 0; i < 4; i++)
			CHECK(!pthread_create(&threads[i], NULL, worker, (void *)calls));
		for (int i = 0; i < 4; i++)
			pthread_join(threads[i], NULL);
	}
}

static UNTRACED void busy_threads(void)
{
	run_threads(1, 300000);
}

static UNTRACED void many_threads(void)
{
	run_threads(2500, 1);
}

TRACED pid_t split(void)
{
	pid_t child = fork();

	leaf(!child);
	return child;
}

static UNTRACED void forks(void)
{
	if (split())
		wait(NULL);
}

static UNTRACED void orphan(void)
{
	if (fork())
		return;
	usleep(200 * 1000);
	leaf(1);
}

TRACED void spawn(void)
{
	if (!vfork()) { /* NOLINT: the child's calls are the point */
		leaf(1); /* NOLINT */
		execl(program, program, "tail_calls", NULL);
		_exit(1);
	}
	wait(NULL);
	leaf(0);
}

static UNTRACED void execs(void)
{
	leaf(0);
	closefrom(3);
	execl(program, program, "tail_calls", NULL);
}

TRACED void handler(int number)
{
	leaf(number);
	signals_handled++;
}

TRACED void raiser(void)
{
	raise(SIGUSR1);
	leaf(0);
}

/* The signal stack is a local of a caller, and so lies above the frames that it interrupts. */
static UNTRACED void signal_stack(void)
{
	char memory[64 << 10];

	sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raiser();
	NO_TAIL_CALL();
}

static UNTRACED void set_timer(int microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, microseconds }, { 0, microseconds } },
		  NULL);
}

/* Most of these signals arrive while the agent is at work. */
static UNTRACED void signal_storm(void)
{
	long calls = 0;

	signal(SIGALRM, handler);
	set_timer(200);
	for (; signals_handled < 300; calls++)
		descend(0);
	set_timer(0);
	printf("%d %ld\n", signals_handled, calls);
}

TRACED void jumping_handler(int number)
{
	signals_handled++;
	siglongjmp(landing, number);
}

static UNTRACED void signal_jumps(void)
{
	signal(SIGALRM, jumping_handler);
	sigsetjmp(landing, 1);
	if (signals_handled < 100)
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200 }, NULL);
	while (signals_handled < 100)
		descend(2);
	leaf(5);
}

static ucontext_t home, away;

TRACED int yield(int number)
{
	swapcontext(&away, &home);
	return number;
}

static UNTRACED void coroutine(void)
{
	for (int i = 0;; i++)
		CHECK(yield(i) == i);
}

static UNTRACED void *resume(void *unused)
{
	swapcontext(&home, &away);
	return unused;
}

/* Each resumption is on another thread than the last. */
static UNTRACED void coroutines(void)
{
	static char stack[64 << 10];
	pthread_t thread;

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&away, coroutine, 0);
	for (int i = 0; i < 3; i++) {
		resume(NULL);
		pthread_create(&thread, NULL, resume, NULL);
		pthread_join(thread, NULL);
	}
}

TRACED int keeps_errno(const char *unreadable)
{
	int found = errno;

	errno = EDOM;
	return unreadable ? found : 0;
}

TRACED __attribute__((target("avx"))) __m256d add_vectors(__m256d a, __m256d b)
{
	return a + b;
}

static UNTRACED __attribute__((target("avx"))) void state(void)
{
	errno = ENOTTY;
	CHECK(keeps_errno((const char *)8) == ENOTTY && errno == EDOM);

	__m256d sum = add_vectors((__m256d){ 1, 2, 3, 4 }, (__m256d){ 10, 20, 30, 40 });

	CHECK(sum[0] == 11 && sum[1] == 22 && sum[2] == 33 && sum[3] == 44);
	CHECK(dup(0) == 3);
}

TRACED void print_backtrace(void)
{
	void *addresses[32];

	backtrace_symbols_fd(addresses, backtrace(addresses, 32), STDOUT_FILENO);
	NO_TAIL_CALL();
}

TRACED void crash(void)
{
	leaf(0);
	raise(SIGKILL);
	NO_TAIL_CALL();
}

/* Makes more calls than the recorder can have waiting, once there is input. */
static UNTRACED void on_request(void)
{
	worker((void *)100000);
	puts("ready");
	fflush(stdout);
	getchar();
	worker((void *)2000000);
	puts("done");
}

/* clang-format off */
#define SCENARIO(name) { #name, name }
/* clang-format on */

UNTRACED int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		SCENARIO(tail_calls),	SCENARIO(recursion),	   SCENARIO(jump),
		SCENARIO(busy_threads), SCENARIO(many_threads),	   SCENARIO(forks),
		SCENARIO(orphan),	SCENARIO(spawn),	   SCENARIO(execs),
		SCENARIO(signal_stack), SCENARIO(signal_storm),	   SCENARIO(signal_jumps),
		SCENARIO(coroutines),	SCENARIO(state),	   SCENARIO(crash),
		SCENARIO(on_request),	SCENARIO(print_backtrace),
	};

	program = argv[0];
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(scenarios[0]); i++)
		if (!strcmp(scenarios[i].name, argv[argc - 1]))
			scenarios[i].run();
	return 0;
}
