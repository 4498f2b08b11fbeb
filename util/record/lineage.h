/* Which running processes belong to a target. Ours, and those that are closed to us, never do. */
#pragma once

#include <sys/types.h>

#include "util/base/vec.h"

/* Appends the processes that descend from @pids. An orphan is missed. */
void lineage__add_descendants(struct u32_vec *pids);

/* Appends the processes whose effective user is @user. */
void lineage__add_processes_of(uid_t user, struct u32_vec *pids);
