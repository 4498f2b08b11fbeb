#include "util/record/lineage.h"

#include "util/record/procfs.h"

void lineage__init(struct lineage *lineage)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	procfs__list_processes(&pids);
	vec__for_each(pid, &pids)
		u64_map__at(&lineage->earlier_pids, *pid);
}

void lineage__deinit(struct lineage *lineage)
{
	u64_map__deinit(&lineage->earlier_pids);
}

static bool is_descendant(const struct lineage *lineage, uint32_t pid,
			  const struct u32_vec *ancestors)
{
	struct task_status status;

	for (; !u64_map__find(&lineage->earlier_pids, pid) && procfs__status(pid, &status);
	     pid = status.parent_pid)
		vec__for_each(ancestor, ancestors)
			if (*ancestor == status.parent_pid)
				return true;
	return false;
}

void lineage__add_descendants(const struct lineage *lineage, struct u32_vec *pids)
{
	AUTO_VEC struct u32_vec all = { 0 };

	if (pids->len)
		procfs__list_processes(&all);
	vec__for_each(pid, &all)
		if (is_descendant(lineage, *pid, pids))
			vec__push(pids, *pid);
}
