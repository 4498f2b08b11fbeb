#include "util/record/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/base/subprocess.h"

/* A thread that closes the end of a pipe when a child has exited, and leaves the child unreaped. */
struct exit_watch {
	pid_t pid;
	int fd;
};

static void *await_exit(void *context)
{
	AUTO_FREE struct exit_watch *watch = context;
	siginfo_t child;

	/* A child that another of our threads traces is also reported when it stops. */
	while (!waitid(P_PID, watch->pid, &child, WEXITED | WNOWAIT) &&
	       child.si_code == CLD_TRAPPED)
		sched_yield();
	close(watch->fd);
	return NULL;
}

/* Before Linux 5.3, and under some containers' filters, there is no pidfd_open(). */
static int open_exit_fd(pid_t pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0), ends[2];
	sigset_t all, previous;
	pthread_t thread;

	if (fd >= 0 || pipe2(ends, O_CLOEXEC))
		return fd;

	struct exit_watch *watch = NEW(struct exit_watch);

	*watch = (struct exit_watch){ pid, ends[1] };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);

	int code = pthread_create(&thread, NULL, await_exit, watch);

	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (!code) {
		/* It outlives a workload that is abandoned. */
		pthread_detach(thread);
		return ends[0];
	}
	free(watch);
	close(ends[0]);
	close(ends[1]);
	errno = code;
	return -1;
}

static bool redirect(enum workload_streams streams)
{
	if (streams == STREAMS_OUTPUT_TO_STDERR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (int fd = STDIN_FILENO; streams == STREAMS_OFF_TERMINAL && fd <= STDERR_FILENO; fd++) {
		if (!isatty(fd))
			continue;

		AUTO_CLOSE int null = open("/dev/null", O_RDWR);

		if (null < 0 || dup2(null, fd) < 0)
			return false;
	}
	return true;
}

static _Noreturn void run_when_told(int gate, char *const argv[], enum workload_streams streams)
{
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, sizeof(go))) == sizeof(go)) {
		if (redirect(streams))
			execvp(argv[0], argv);
		send(gate, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

struct error *workload__prepare(struct workload *workload, char *const argv[],
				enum workload_streams streams, char *const *variables)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error__system(errno, "cannot start %s", argv[0]);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error__system(errno, "cannot start %s", argv[0]);
	if (!pid) {
		close(ours);
		while (variables && *variables)
			putenv(*variables++);
		run_when_told(theirs, argv, streams);
	}
	/* If our parent had us ignore it, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	*workload = (struct workload){
		.pid = pid,
		.name = argv[0],
		.exit_fd = open_exit_fd(pid),
		.gate = take_fd(&ours),
	};
	return workload->exit_fd < 0 ? error__system(errno, "cannot watch %s", argv[0]) : NULL;
}

struct error *workload__start(struct workload *workload)
{
	AUTO_CLOSE int gate = take_fd(&workload->gate);
	int code;

	if (send(gate, "", 1, MSG_NOSIGNAL) < 0)
		return error__system(errno, "cannot run %s", workload->name);
	/* A successful exec closes the other end. */
	if (TEMP_FAILURE_RETRY(read(gate, &code, sizeof(code))) == sizeof(code))
		return error__system(code, "cannot run %s", workload->name);
	return NULL;
}

/* Until it is reaped the pid stays its own. A stopped process would never see SIGTERM. */
void workload__terminate(struct workload *workload)
{
	cleanup__close(&workload->gate);
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT);
}

void workload__abandon(struct workload *workload)
{
	cleanup__close(&workload->exit_fd);
	workload->pid = 0;
}

int workload__finish(struct workload *workload)
{
	int status = 0;

	if (!workload->pid)
		return 0;
	workload__terminate(workload);
	TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, 0));
	workload__abandon(workload);
	return subprocess__shell_status(status);
}
