/* The values of those maps of walk.bpf.c that protocol.h does not describe. */
#pragma once

#include "util/python/protocol.h"

struct python_bpf_settings {
	uint64_t salt;
	uint64_t pid_namespace; /* the inode of the recorder's */
};

/* A sample may interrupt a probe's walk, so each has a room. Probes may also preempt each other. */
enum { PYTHON_ROOMS_PER_CPU = 2 };

struct python_bpf_room {
	uint64_t is_taken;
	struct python_walk walk;
};
