/*
 * Keeps the rest of the machine out of a cgroup's recording. We follow the maps and names of all
 * processes, as any may be moved into the cgroup later. But the recording hears of a thread, a
 * process or a cgroup only when that is first sampled: of how it is then, and of each change after.
 */
#pragma once

#include "util/record/prologue.h"

/* Those that the recording knows. A zeroed one is empty. */
struct cgroup_members {
	/* By tid. The threads of one process have the number that it got when it was introduced. */
	struct u64_map threads;
	uint64_t processes;
	struct u64_map cgroups;
};

/* Whether the recording is to have @record. Must see each one, in order. */
bool cgroup_members__admit(struct cgroup_members *members, const struct record *record);

/* Appends to @introduction what the recording has yet to learn before it can take @record. */
void cgroup_members__introduce(struct cgroup_members *members, const struct record *record,
			       struct machine *machine, const struct origins *origins,
			       struct prologue *introduction);

void cgroup_members__deinit(struct cgroup_members *members);
