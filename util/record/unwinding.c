/*
 * The stage that turns a sample's copy of the stack into a call chain. Later stages still see the
 * registers and the copy; they are dropped after the last one.
 */
#include "util/base/file.h"
#include "util/record/stage.h"

struct unwinding {
	uint32_t most_frames; /* that the kernel follows by itself */
	struct u64_vec marked_chain;
};

static struct error *start(struct stage *stage)
{
	struct unwinding *unwinding = stage->state;

	unwinding->most_frames = stage->context->sampling->call_graph.max_frames;
	if (!unwinding->most_frames)
		unwinding->most_frames = file__number("/proc/sys/kernel/perf_event_max_stack",
						      USUAL_MAX_STACK);
	return NULL;
}

static struct callchain chain_of(struct stage *stage, const struct record *record)
{
	struct unwinding *unwinding = stage->state;
	struct machine *machine = stage->context->machine;

	if (!sampling__unwinds(stage->context->sampling, record->event))
		return callchain__limited(record, unwinding->most_frames, &unwinding->marked_chain);
	return machine__unwind(machine, machine__thread(machine, record->pid, record->tid), record,
			       stage->context->walker);
}

static void take(struct stage *stage, struct record *record)
{
	if (record->kind == RECORD_SAMPLE) {
		struct callchain chain = chain_of(stage, record);

		record->sample.callchain = chain.entries;
		record->sample.callchain_length = chain.length;
		stage->context->stack_pointers = chain.stack_pointers;
	}
	stage__pass(stage, record);
}

static void deinit(struct stage *stage)
{
	struct unwinding *unwinding = stage->state;

	vec__free(&unwinding->marked_chain);
}

const struct stage_type unwinding_stage = {
	.state_size = sizeof(struct unwinding),
	.start = start,
	.take = take,
	.deinit = deinit,
};
