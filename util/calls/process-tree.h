/* The traced command, and the processes that it leaves behind. Only one exists at a time. */
#pragma once

#include <signal.h>

#include "util/base/parse.h"
#include "util/calls/board.h"
#include "util/record/workload.h"

struct caught_signal {
	int number;
	struct sigaction previous;
};

struct process_tree {
	struct workload workload;
	int status; /* of the command, once it has ended */
	struct words earlier_children; /* children that we had before, from a shell's >(...) */
	VEC(struct caught_signal) caught;
};

/*
 * Starts @argv with the agent that @board names. From now on, signals wake the recorder. One that
 * is sent to us alone is passed on to the command.
 */
struct error *process_tree__start(struct process_tree *processes, char *const argv[],
				  struct board *board);

enum process_tree_state {
	PROCESSES_RUNNING,
	PROCESSES_LINGERING, /* the command has ended, but not all that it started */
	PROCESSES_ABANDONED, /* the same, and a signal told us not to wait */
	PROCESSES_ENDED,
};

enum process_tree_state process_tree__check(struct process_tree *processes);

void process_tree__deinit(struct process_tree *processes);
