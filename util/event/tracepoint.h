/* The tracepoints that tracefs offers. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

struct tracepoint {
	char *system;
	char *name;
	uint64_t id; /* the config of its attr */
};

struct tracepoints VEC_MEMBERS(struct tracepoint);

/* Finds tracefs, mounting it if need be, or says what is needed to use it. */
struct error *tracefs__locate(const char **directory);

/*
 * Appends, sorted by name, the tracepoints that match two shell patterns. @directory is a tracefs,
 * or NULL for the kernel's own.
 */
struct error *tracepoints__find(struct tracepoints *found, const char *directory,
				const char *system, const char *name);
void tracepoints__deinit(struct tracepoints *tracepoints);
