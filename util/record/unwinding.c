/*
 * The stage that turns a sample's copy of the stack into a call chain. Later stages still see the
 * registers and the copy; they are dropped after the last one.
 */
#include "util/record/stage.h"

static void take(struct stage *stage, struct record *record)
{
	struct machine *machine = stage->context->machine;

	if (record->kind == RECORD_SAMPLE &&
	    sampling__unwinds(stage->context->sampling, record->event)) {
		struct callchain chain = machine__callchain(
			machine, machine__thread(machine, record->pid, record->tid), record);

		record->sample.callchain = chain.entries;
		record->sample.callchain_length = chain.length;
	}
	stage__pass(stage, record);
}

const struct stage_type unwinding_stage = { .take = take };
