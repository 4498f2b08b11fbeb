/* A command that is forked first and run later, so that events can be opened on it in between. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"

/* A zeroed workload is none. */
struct workload {
	pid_t pid; /* 0 once it is reaped */
	const char *name;
	int exit_fd; /* polls as readable when it has exited */
	int gate; /* a socket: a byte from us lets it run, and an errno comes back if it cannot */
};

/* What becomes of the standard input, output and error that it inherits. */
enum workload_streams {
	STREAMS_SHARED,
	STREAMS_OUTPUT_TO_STDERR,
	STREAMS_OFF_TERMINAL, /* each that is a terminal becomes /dev/null */
};

/*
 * It keeps the signal dispositions and limits that we have now, and our environment with
 * @variables, which may be NULL, put in. @argv must outlive it.
 */
struct error *workload__prepare(struct workload *workload, char *const argv[],
				enum workload_streams streams, char *const *variables);

/* Returns once the command has been executed. */
struct error *workload__start(struct workload *workload);

/* Sends it SIGTERM. After that, it may be left to itself in place of workload__finish(). */
void workload__terminate(struct workload *workload);
void workload__abandon(struct workload *workload);

/* Ends it with SIGTERM if it still runs. Returns its status as a shell would show it. */
int workload__finish(struct workload *workload);
