/*
 * Describes the code that is loaded into the kernel: modules and BPF programs. No record tells of a
 * module, nor of a program that was loaded earlier or by a task that we do not follow. So we look
 * before a kernel sample that is newer than our last look. Samples reach us late and in batches,
 * which makes that once for a batch at most.
 */
#include "util/base/clock.h"
#include "util/record/stage.h"
#include "util/symbol/bpf-programs.h"
#include "util/symbol/running-kernel.h"

struct kernel_code {
	uint64_t looked_at; /* 0 until the first look for this file */
	struct kernel_modules modules; /* those that were there then */
	uint32_t last_program;
};

static bool was_there(const struct kernel_code *code, const struct kernel_module *module)
{
	vec__for_each(known, &code->modules)
		if (known->start == module->start && !strcmp(known->name, module->name))
			return true;
	return false;
}

static void announce_module(struct stage *stage, const struct kernel_module *module, uint64_t time)
{
	AUTO_FREE char *name = mem__printf("[%s]", module->name);
	struct record record = {
		.kind = RECORD_MAPPING,
		.cpumode = PERF_RECORD_MISC_KERNEL,
		.pid = RECORD_UNKNOWN,
		.time = time,
		.mapping = { .start = module->start,
			     .size = module->size,
			     .path = name,
			     .executable = true,
			     .identity.build_id = running_kernel__module_build_id(module->name) },
	};

	stage__announce(stage, &record);
}

static void announce_modules(struct stage *stage, uint64_t time)
{
	struct kernel_code *code = stage->state;
	struct kernel_modules now = { 0 };

	error__free(kernel_modules__read(&now, "/proc/modules")); /* a kernel may have none */
	vec__for_each(module, &now) {
		/* It is listed a moment before its build id is, and before its code can run. */
		if (module->is_loading && !running_kernel__module_build_id(module->name).size)
			module->start = 0;
		if (!module->start || was_there(code, module))
			continue;
		announce_module(stage, module, time);
		/* Its map may reach past its code, and over a program's. */
		code->last_program = 0;
	}
	kernel_modules__deinit(&code->modules);
	code->modules = now;
}

static void announce_programs(struct stage *stage, uint64_t time)
{
	struct kernel_code *code = stage->state;
	AUTO_VEC struct bpf_functions functions = { 0 };

	bpf_functions__add_new(&functions, &code->last_program);
	vec__for_each(function, &functions) {
		const struct map *map = machine__find_map(stage->context->machine, NULL,
							  PERF_RECORD_MISC_KERNEL, function->start);
		struct record record = {
			.kind = RECORD_KSYMBOL,
			.time = time,
			.ksymbol = { function->start, function->size, .name = function->name },
		};

		/* Where the kernel has told of it, it gave the name in full. */
		if (!map || map->start != function->start ||
		    strncmp(dso__path(map->dso), function->name, BPF_NAME_UP_TO_TAG) != 0)
			stage__announce(stage, &record);
	}
}

static void look(struct stage *stage, uint64_t time)
{
	struct kernel_code *code = stage->state;

	code->looked_at = clock__now();
	announce_modules(stage, time);
	announce_programs(stage, time);
}

static bool samples_kernel(const struct sampling *sampling)
{
	vec__for_each(evsel, &sampling->events.events)
		if (!evsel->attr.exclude_kernel)
			return true;
	return false;
}

static void collect(struct stage *stage)
{
	const struct kernel_code *code = stage->state;

	if (!code->looked_at && samples_kernel(stage->context->sampling))
		look(stage, 0);
}

static void take(struct stage *stage, struct record *record)
{
	const struct kernel_code *code = stage->state;

	if (record->kind == RECORD_SAMPLE && record->cpumode == PERF_RECORD_MISC_KERNEL &&
	    record->time > code->looked_at)
		look(stage, record->time);
	stage__pass(stage, record);
}

static void forget(struct stage *stage)
{
	struct kernel_code *code = stage->state;

	kernel_modules__deinit(&code->modules);
	*code = (struct kernel_code){ 0 };
}

const struct stage_type kernel_code_stage = {
	.state_size = sizeof(struct kernel_code),
	.collect = collect,
	.take = take,
	.renew = forget,
	.deinit = forget,
};
