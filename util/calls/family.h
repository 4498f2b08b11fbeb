/* The traced command, and the processes that it leaves behind. Only one family exists at a time. */
#pragma once

#include <signal.h>

#include "util/base/parse.h"
#include "util/calls/board.h"
#include "util/record/workload.h"

enum { FAMILY_SIGNALS = 6 };

struct family {
	struct workload workload;
	int status; /* of the command, once it has ended */
	struct words strangers; /* children that we had before, from a shell's >(...) */
	bool catching;
	struct sigaction previous[FAMILY_SIGNALS];
};

/*
 * Starts @argv with the agent at @agent_path, and @board at @board_path. From now on, signals ring
 * the board's doorbell. One that is sent to us alone is passed on to the command.
 */
struct error *family__start(struct family *family, char *const argv[], struct board *board,
			    const char *board_path, const char *agent_path);

enum family_state {
	FAMILY_RUNNING,
	FAMILY_LINGERING, /* the command has ended, but not all that it started */
	FAMILY_ABANDONED, /* the same, and a signal told us not to wait */
	FAMILY_ENDED,
};

enum family_state family__check(struct family *family);

void family__deinit(struct family *family);
