#include "util/record/processes.h"

#include <sys/stat.h>

#include "util/base/hash.h"
#include "util/record/procfs.h"

static bool may_be_measured(uint32_t pid)
{
	return pid != (uint32_t)getpid() && !procfs__is_closed(pid);
}

/* Each entry is a process, and its parent. */
static void list_parents(struct u64_entries *parents)
{
	AUTO_VEC struct u32_vec all = { 0 };
	struct task_status status;

	procfs__list_processes(&all);
	vec__for_each(pid, &all)
		if (procfs__status(*pid, &status))
			vec__push(parents, (struct u64_entry){ *pid, status.parent_pid });
}

void processes__add_descendants(struct u32_vec *pids)
{
	AUTO_VEC struct u64_entries parents = { 0 };
	SCOPED(u64_map) struct u64_map members = { 0 };

	if (pids->len)
		list_parents(&parents);
	vec__for_each(pid, pids)
		u64_map__at(&members, *pid);
	/* A child mostly has a higher pid than its parent, so the second pass mostly adds none. */
	for (size_t before = 0; before != pids->len;) {
		before = pids->len;
		vec__for_each(process, &parents) {
			if (u64_map__find(&members, process->key) ||
			    !u64_map__find(&members, process->value) ||
			    !may_be_measured(process->key))
				continue;
			u64_map__at(&members, process->key);
			vec__push(pids, process->key);
		}
	}
}

void processes__add_of_user(uid_t user, struct u32_vec *pids)
{
	AUTO_VEC struct u32_vec all = { 0 };
	struct stat status;

	procfs__list_processes(&all);
	vec__for_each(pid, &all) {
		AUTO_FREE char *path = mem__printf("/proc/%u", *pid);

		if (!stat(path, &status) && status.st_uid == user && may_be_measured(*pid))
			vec__push(pids, *pid);
	}
}
