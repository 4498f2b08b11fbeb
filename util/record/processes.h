/* Which running processes belong to a target. Ours, and those that are closed to us, never do. */
#pragma once

#include <sys/types.h>

#include "util/base/vec.h"

/* Appends the processes that descend from @pids. An orphan is missed. */
void processes__add_descendants(struct u32_vec *pids);

/* Appends the processes whose effective user is @user. */
void processes__add_of_user(uid_t user, struct u32_vec *pids);
