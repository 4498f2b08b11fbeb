#include "util/base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/base/words.h"

/* Both ends of one of the child's streams. */
struct channel {
	int ours;
	int theirs;
};

static struct error *channel__open(struct channel *channel)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error__system(errno, "cannot make a pipe");
	*channel = (struct channel){ ends[0], ends[1] };
	return NULL;
}

static void channel__deinit(struct channel *channel)
{
	cleanup__close(&channel->ours);
	cleanup__close(&channel->theirs);
}

/* Returns an errno value. The child gets default signals, whatever we block or ignore. */
static int spawn(pid_t *pid, const char *const argv[], const posix_spawn_file_actions_t *actions)
{
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	int code = posix_spawnp(pid, argv[0], actions, &attributes, (char *const *)argv, environ);

	posix_spawnattr_destroy(&attributes);
	return code;
}

struct error *subprocess__start(struct subprocess *child, const char *const argv[], int flags)
{
	SCOPED(channel) struct channel input = { -1, -1 };
	SCOPED(channel) struct channel output = { -1, -1 };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	if (flags & SUBPROCESS_PIPE_INPUT)
		TRY(channel__open(&input));
	if (flags & SUBPROCESS_PIPE_OUTPUT)
		TRY(channel__open(&output));

	posix_spawn_file_actions_init(&actions);
	if (input.theirs >= 0)
		posix_spawn_file_actions_adddup2(&actions, input.theirs, STDIN_FILENO);
	if (output.theirs >= 0)
		posix_spawn_file_actions_adddup2(&actions, output.theirs, STDOUT_FILENO);
	if (flags & SUBPROCESS_DISCARD_ERRORS)
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

	int code = spawn(&pid, argv, &actions);

	posix_spawn_file_actions_destroy(&actions);
	if (code)
		return error__system(code, "cannot run %s", argv[0]);
	*child = (struct subprocess){ pid, take_fd(&input.ours), take_fd(&output.ours) };
	return NULL;
}

int subprocess__shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int subprocess__wait(struct subprocess *child)
{
	int status = 0;

	cleanup__close(&child->input);
	cleanup__close(&child->output);
	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	child->pid = 0;
	return subprocess__shell_status(status);
}

void subprocess__deinit(struct subprocess *child)
{
	if (!child->pid)
		return;
	kill(child->pid, SIGKILL);
	subprocess__wait(child);
}

struct error *subprocess__capture(const char *const argv[], size_t limit, struct strbuf *output)
{
	SCOPED(subprocess) struct subprocess child = { 0 };

	TRY(subprocess__start(&child, argv, SUBPROCESS_PIPE_OUTPUT | SUBPROCESS_DISCARD_ERRORS));
	TRY(file__read_fd(child.output, argv[0], limit, output));

	int status = subprocess__wait(&child);

	return status ? error__new("%s failed with status %d", argv[0], status) : NULL;
}

char *subprocess__find(const char *command)
{
	SCOPED(words) struct words folders = { 0 };

	if (strchr(command, '/'))
		return mem__strdup(command);
	words__split(&folders, getenv("PATH") ?: "/usr/bin:/bin", ":");
	vec__for_each(folder, &folders) {
		AUTO_FREE char *path = mem__printf("%s/%s", *folder, command);
		struct stat status;

		if (!stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK))
			return TAKE(path);
	}
	return NULL;
}
