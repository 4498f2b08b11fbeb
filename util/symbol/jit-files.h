/* Where a process leaves the descriptions of its JIT code, and whether to believe them. */
#pragma once

#include <sys/stat.h>

#include "util/base/arena.h"
#include "util/base/build-id.h"
#include "util/base/error.h"

#define JIT_MAP_FORMAT "/tmp/perf-%u.map"

enum { JIT_LARGEST_FILE = 1 << 30 };

/* The members of a JIT's entry in the build-id cache. */
#define JIT_CACHED_MAP "perf.map"
#define JIT_CACHED_DUMP "jit.dump"
#define JIT_CACHED_GROWTH "perf.map.growth"
#define JIT_CACHED_LATER_MAP "perf.map.later" /* in an archive: the map, written on since */

struct jit_files {
	const char *map;
	const char *_Atomic dump; /* NULL until the process has mapped one */
	uid_t owner; /* the process's user, if we saw it run; else ourselves */
	uint64_t started_ns; /* on the wall clock, or 0; an older file is another process's */
};

/* "/tmp/perf-PID.map", and ourselves as the owner. */
void jit_files__init(struct jit_files *files, uint32_t pid, struct arena *arena);

/* The same for a process that is running: under the pid and in the /tmp that it sees. */
void jit_files__init_running(struct jit_files *files, uint32_t pid, struct arena *arena);

/* Anyone can write to /tmp, so links are refused, and files of any other user but root. */
struct error *jit_files__open(const struct jit_files *files, const char *path, int *fd,
			      struct stat *status);

/* Whether a file may be that of a process which had @pid only after @wall_clock_ns. */
bool jit_files__may_be_later(const struct stat *status, uint32_t pid, uint64_t wall_clock_ns);

/* Whether the process that has @pid now was running at @wall_clock_ns. */
bool jit_files__ran_at(uint32_t pid, uint64_t wall_clock_ns);

/* The id of a process's JIT files in the cache. A recording is known by its start. */
struct build_id jit_files__cache_id(uint64_t wall_clock_ns, uint32_t pid);
