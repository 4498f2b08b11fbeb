/* Helper programs, started from an argument vector and never through a shell. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"
#include "util/base/strbuf.h"

/* A stream that is not piped stays ours. */
enum subprocess_flags {
	SUBPROCESS_PIPE_INPUT = 1 << 0,
	SUBPROCESS_PIPE_OUTPUT = 1 << 1,
	SUBPROCESS_DISCARD_ERRORS = 1 << 2,
};

struct subprocess {
	pid_t pid; /* 0 when none is running */
	int input; /* a socket, so that send() with MSG_NOSIGNAL is safe; or -1 */
	int output; /* or -1 */
};

/* The file that running @command would execute, for the caller to free; NULL if PATH has none. */
char *subprocess__find(const char *command);

/* Looks @argv[0] up in PATH. The error's code is ENOENT if it is not installed. */
struct error *subprocess__start(struct subprocess *child, const char *const argv[], int flags);

/* Closes the pipes and waits. Returns the status as a shell would show it. */
int subprocess__wait(struct subprocess *child);

/* Kills and reaps the child, if it is still running. */
void subprocess__deinit(struct subprocess *child);

/* Runs @argv to its end, appending at most @limit bytes of its output. Non-zero exit fails. */
struct error *subprocess__capture(const char *const argv[], size_t limit, struct strbuf *output);

/* A waitpid() status as a shell would show it: the exit code, or 128 plus the signal. */
int subprocess__shell_status(int wait_status);
