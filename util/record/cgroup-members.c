#include "util/record/cgroup-members.h"

#include "util/data/extras.h"

static uint64_t number_of(const struct cgroup_members *members, uint32_t tid)
{
	const uint64_t *number = u64_map__find(&members->threads, tid);

	return number ? *number : 0;
}

static bool is_known(const struct cgroup_members *members, uint32_t pid, uint32_t tid)
{
	return number_of(members, tid) && number_of(members, tid) == number_of(members, pid);
}

bool cgroup_members__admit(struct cgroup_members *members, const struct record *record)
{
	/* The id is another task's from now on, or that of another program. */
	if (record->kind == RECORD_FORK || (record->kind == RECORD_COMM && record->comm.exec)) {
		if (number_of(members, record->tid))
			*u64_map__at(&members->threads, record->tid) = 0;
		return false;
	}
	if (record->kind == RECORD_MAPPING)
		return record->cpumode != PERF_RECORD_MISC_USER || number_of(members, record->pid);
	if (record->kind == RECORD_COMM || record->kind == RECORD_EXIT)
		return is_known(members, record->pid, record->tid);
	return record->kind != RECORD_CGROUP;
}

static void introduce_thread(struct cgroup_members *members, uint32_t pid, uint32_t tid,
			     struct machine *machine, const struct origins *origins,
			     struct prologue *introduction)
{
	if (pid == RECORD_UNKNOWN || tid == RECORD_UNKNOWN)
		return;
	if (!number_of(members, pid)) {
		*u64_map__at(&members->threads, pid) = ++members->processes;
		prologue__add_thread(introduction, machine__thread(machine, pid, pid), origins);
	}
	if (!is_known(members, pid, tid)) {
		uint64_t number = number_of(members, pid);

		*u64_map__at(&members->threads, tid) = number;
		prologue__add_thread(introduction, machine__thread(machine, pid, tid), origins);
	}
}

static void introduce_cgroup(struct cgroup_members *members, const struct record *sample,
			     const struct machine *machine, struct prologue *introduction)
{
	uint64_t id = sample->sample.cgroup;
	const char *path = machine__cgroup(machine, id);

	if (path && !(*u64_map__at(&members->cgroups, id))++)
		vec__push(&introduction->records,
			  (struct record){ RECORD_CGROUP, .pid = sample->pid, .tid = sample->tid,
					   .cgroup = { id, path } });
}

void cgroup_members__introduce(struct cgroup_members *members, const struct record *record,
			       struct machine *machine, const struct origins *origins,
			       struct prologue *introduction)
{
	if (record->kind == RECORD_SAMPLE || record->kind == RECORD_SWITCH)
		introduce_thread(members, record->pid, record->tid, machine, origins, introduction);
	if (record->kind == RECORD_SAMPLE) {
		struct extra waker = sample__extra(&record->sample, EXTRA_WAKER);

		introduce_cgroup(members, record, machine, introduction);
		/* Only a member's stack is known, and it follows the waker's ids. */
		if (waker.size > sizeof(uint64_t))
			introduce_thread(members, waker.words[0] >> 32, (uint32_t)waker.words[0],
					 machine, origins, introduction);
	}
	vec__for_each(added, &introduction->records)
		added->time = record->time;
}

void cgroup_members__deinit(struct cgroup_members *members)
{
	u64_map__deinit(&members->threads);
	u64_map__deinit(&members->cgroups);
}
