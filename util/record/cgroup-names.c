/*
 * The stage that names each sampled cgroup ahead of its first sample in a file. The kernel tells
 * only of those that are made while we watch.
 */
#include "util/record/cgroups.h"
#include "util/record/stage.h"

static bool wanted(const struct sampling *sampling)
{
	return sampling->sample_cgroup;
}

static void name_cgroup(struct stage *stage, const struct record *sample)
{
	SCOPED(cgroups) struct cgroups all = { 0 };
	struct record record = { .kind = RECORD_CGROUP,
				 .pid = sample->pid,
				 .tid = sample->tid,
				 .cpu = sample->cpu,
				 .time = sample->time,
				 .cgroup = { sample->sample.cgroup, "[unknown]" } };

	cgroups__list(&all);
	vec__for_each(cgroup, &all)
		if (cgroup->id == record.cgroup.id)
			record.cgroup.path = cgroup->path;
	stage__announce(stage, &record);
}

static void take(struct stage *stage, struct record *record)
{
	if (record->kind == RECORD_SAMPLE && record->sample.cgroup &&
	    !machine__cgroup(stage->context->machine, record->sample.cgroup))
		name_cgroup(stage, record);
	stage__pass(stage, record);
}

const struct stage_type cgroup_names_stage = { .wanted = wanted, .take = take };
