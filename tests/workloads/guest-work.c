/* guest-work JOB: repeats one job for a fifth of a second of CPU time. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FUNCTION __attribute__((noinline)) static
#else
#define FUNCTION __attribute__((noipa)) static
#endif

static volatile unsigned long sink;
static volatile sig_atomic_t done;

FUNCTION void leaf(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink = sink * 31 + i; /* the hot line */
}

FUNCTION int middle(int rounds, const char *label)
{
	leaf(rounds);
	return rounds + label[0];
}

FUNCTION void compute(void)
{
	sink += middle(100000, "A");
}

FUNCTION void once(void)
{
	sink += middle(7, "A label");
	done = 1;
}

FUNCTION void tell_time(void)
{
	struct timespec now;

	sink += clock_gettime(CLOCK_MONOTONIC, &now);
}

FUNCTION void handler(int signal)
{
	sink += middle(100000, "A") + signal;
}

FUNCTION void take_signal(void)
{
	signal(SIGUSR1, handler);
	sink += raise(SIGUSR1);
}

FUNCTION void read_random(void)
{
	static char buffer[65536];
	static int fd;

	fd = fd ?: open("/dev/urandom", O_RDONLY);
	sink += read(fd, buffer, sizeof(buffer));
}

/* A socket filter that only multiplies, and that is attached to nothing. */
static int load_program(void)
{
	enum { LENGTH = 1000 };
	static struct bpf_insn code[LENGTH] = {
		[0] = { BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 },
		[1 ... LENGTH - 2] = { BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3 },
		[LENGTH - 1] = { BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = LENGTH,
				       .insns = (unsigned long)code,
				       .license = (unsigned long)"GPL",
				       .prog_name = "multiply" };
	int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));

	if (fd < 0) {
		perror("bpf");
		exit(1);
	}
	return fd;
}

/* On the descriptor in $PROGRAM, or else on a program of its own. */
FUNCTION void run_bpf(void)
{
	static char packet[64];
	static union bpf_attr attr;
	const char *given = getenv("PROGRAM");

	if (!attr.test.prog_fd)
		attr.test.prog_fd = given ? (int)strtol(given, NULL, 10) : load_program();
	attr.test.data_in = (unsigned long)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.data_size_out = 0;
	attr.test.repeat = 2000;
	sink += syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr));
}

static int run_with_bpf(char **command)
{
	char fd[16];

	snprintf(fd, sizeof(fd), "%d", dup(load_program()));
	setenv("PROGRAM", fd, 1);
	return execvp(command[0], command);
}

static void stop(int signal)
{
	done = signal;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} jobs[] = { { "compute", compute },	{ "once", once },	   { "time", tell_time },
		     { "signal", take_signal }, { "random", read_random }, { "bpf", run_bpf } };

	if (argc > 2 && !strcmp(argv[1], "with-bpf"))
		return run_with_bpf(argv + 2);
	signal(SIGPROF, stop);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
		while (argc > 1 && !done && !strcmp(argv[1], jobs[i].name))
			jobs[i].run();
	return !done;
}
