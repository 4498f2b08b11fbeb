/* The cgroups of the hierarchy that perf events go by. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

struct cgroup {
	uint64_t id; /* as in samples */
	char *path; /* from the hierarchy's root, which is "/" */
};

struct cgroups VEC_MEMBERS(struct cgroup);

/* Appends all that exist now, parents first. */
void cgroups__list(struct cgroups *cgroups);
void cgroups__deinit(struct cgroups *cgroups);

/*
 * Opens the folder of the cgroup that @name means: its path, from the hierarchy's root or from
 * ours; or else its last part, such as "nginx.service"; or else some of that, such as a container's
 * short id. It is an error if that fits several.
 */
struct error *cgroup__open(const char *name, int *fd);
