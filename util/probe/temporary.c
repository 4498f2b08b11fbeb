#include "util/probe/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "util/base/parse.h"
#include "util/base/text.h"

/* The pid of the command follows. */
#define GROUP_PREFIX "profiler_pid"

/* The events of a process that was killed are closed one by one, which takes a while. */
enum { MOST_ATTEMPTS = 3000, ATTEMPT_INTERVAL = 20 * NSEC_PER_MSEC };

const char *temporary_probes__group(struct temporary_probes *temporary)
{
	return arena__printf(&temporary->probes.strings, GROUP_PREFIX "%d", getpid());
}

static bool is_abandoned(const struct probe *probe)
{
	uint64_t pid;

	if (!text__starts_with(probe->group, GROUP_PREFIX) ||
	    !succeeded(parse__number(probe->group + strlen(GROUP_PREFIX), INT32_MAX, &pid)))
		return false;
	return (pid_t)pid == getpid() || (kill((pid_t)pid, 0) && errno == ESRCH);
}

static struct error *remove_abandoned(void)
{
	SCOPED(probes) struct probes existing = { 0 };

	TRY(probes__read(&existing));
	vec__for_each(probe, &existing.list)
		if (is_abandoned(probe) && probes__is_first(&existing, probe))
			error__free(probe__remove(probe));
	return NULL;
}

/* This is a copy of a process that may have threads, so it makes system calls and nothing else. */
static _Noreturn void run_remover(int signal_fd, int list_fd, const struct words *commands)
{
	const struct timespec interval = { .tv_nsec = ATTEMPT_INTERVAL };
	int attempts = 0;
	char byte;

	setsid();
	prctl(PR_SET_NAME, "probe-remover");
	/* It must hold no pipe of the user's open. */
	list_fd = fcntl(list_fd, F_DUPFD, STDERR_FILENO + 1);
	dup2(signal_fd, STDIN_FILENO);
	dup2(list_fd, STDOUT_FILENO);
	for (int fd = STDERR_FILENO; fd <= MAX(list_fd, signal_fd + 1); fd++)
		close(fd);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	vec__for_each(command, commands)
		while (write(STDOUT_FILENO, *command, strlen(*command)) < 0 && errno == EBUSY &&
		       attempts++ < MOST_ATTEMPTS)
			nanosleep(&interval, NULL);
	_exit(0);
}

static struct error *start_remover(struct temporary_probes *temporary)
{
	SCOPED(words) struct words commands = { 0 };
	AUTO_CLOSE int list_fd = -1;
	sigset_t all, before;
	int ends[2];

	vec__for_each(probe, &temporary->probes.list)
		if (probes__is_first(&temporary->probes, probe))
			vec__push(&commands, probe__removal(probe));
	TRY(probe_list__open(false, &list_fd));
	if (pipe2(ends, O_CLOEXEC))
		return error__system(errno, "cannot make a pipe");
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	pid_t pid = fork();
	int code = errno;

	if (!pid) {
		close(ends[1]);
		run_remover(ends[0], list_fd, &commands);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	if (pid < 0) {
		close(ends[1]);
		return error__system(code, "cannot start the process that removes our probes");
	}
	temporary->remover = pid;
	temporary->remover_fd = ends[1];
	return NULL;
}

struct error *temporary_probes__install(struct temporary_probes *temporary)
{
	if (!temporary->probes.list.len)
		return NULL;
	TRY(remove_abandoned());
	TRY(start_remover(temporary));
	return probes__install(&temporary->probes);
}

void temporary_probes__deinit(struct temporary_probes *temporary)
{
	if (temporary->remover) {
		close(temporary->remover_fd);
		while (waitpid(temporary->remover, NULL, 0) < 0 && errno == EINTR)
			;
		temporary->remover = 0;
	}
	probes__deinit(&temporary->probes);
}
