/*
 * The stage that turns a sample's copy of the stack into a call chain. Later stages still see the
 * registers and the copy; they are dropped after the last one. When samples come fast, several
 * threads unwind most of them ahead of their turn; see lookahead.h.
 */
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/worker.h"
#include "util/record/go/other-stacks.h"
#include "util/record/lookahead.h"
#include "util/record/stage.h"

/* A second: those of eight busy CPUs at the default rate, and at most a quarter of a core's work.
 */
enum { SAMPLES_PER_THREAD = 32000 };

struct unwinding {
	uint32_t most_frames; /* that the kernel follows by itself */
	struct u64_vec marked_chain;
	struct lookahead *lookahead;
	struct other_stacks *other_stacks;
	/* A bit for each event whose samples get this far. Earlier stages use up some inputs. */
	uint64_t arriving_events;
};

static struct error *prepare(struct stage *stage)
{
	struct unwinding *unwinding = stage->state;

	unwinding->other_stacks = other_stacks__new(stage->context);
	return NULL;
}

static struct error *start(struct stage *stage)
{
	struct unwinding *unwinding = stage->state;

	unwinding->most_frames = stage->context->sampling->call_graph.max_frames;
	if (!unwinding->most_frames)
		unwinding->most_frames = file__number("/proc/sys/kernel/perf_event_max_stack",
						      USUAL_MAX_STACK);
	unwinding->lookahead = lookahead__new();
	if (stage->context->sampling->call_graph.mode == CALL_GRAPH_UNWOUND &&
	    sampling__has_language_frames(stage->context->sampling))
		other_stacks__start(unwinding->other_stacks);
	return NULL;
}

static void preview(struct stage *stage, const struct record *mapping)
{
	const struct unwinding *unwinding = stage->state;

	other_stacks__follow(unwinding->other_stacks, mapping);
}

static void collect(struct stage *stage)
{
	const struct unwinding *unwinding = stage->state;

	other_stacks__collect(unwinding->other_stacks);
}

/* Events may share a bit, which only wastes some work. */
static uint64_t event_bit(uint32_t event)
{
	return UINT64_C(1) << (event < FIRST_INPUT_EVENT ? event % 32 : 32 + event % 32);
}

static size_t threads_for(const struct sampling *sampling, const struct record *records,
			  size_t count)
{
	uint64_t samples = 0, first = NEVER, last = 0;

	if (sampling->unwind_threads)
		return sampling->unwind_threads;
	for (const struct record *record = records; record < records + count; record++) {
		if (record->kind == RECORD_SAMPLE && record->sample.user_stack) {
			samples++;
			first = MIN(first, record->time);
			last = MAX(last, record->time);
		}
	}

	uint64_t helpers = first < last ?
				   samples * NSEC_PER_SEC / (last - first) / SAMPLES_PER_THREAD :
				   0;

	return helpers ? MIN(1 + helpers, workers__most()) : 1;
}

static bool is_worth_trying(void *context, const struct record *record)
{
	const struct stage *stage = context;
	const struct unwinding *unwinding = stage->state;
	const struct runtime_walker *walker = stage->context->walker;

	return record->kind == RECORD_SAMPLE && record->sample.user_stack &&
	       unwinding->arriving_events & event_bit(record->event) &&
	       !(walker && walker->serves(walker, record->pid));
}

static void look_ahead(struct stage *stage, const struct record *records, size_t count)
{
	struct unwinding *unwinding = stage->state;
	struct lookahead_job job = { stage->context->machine, records, count, is_worth_trying,
				     stage };

	lookahead__run(unwinding->lookahead, &job,
		       threads_for(stage->context->sampling, records, count));
}

static struct callchain chain_of(struct stage *stage, const struct record *record)
{
	struct unwinding *unwinding = stage->state;
	struct machine *machine = stage->context->machine;

	if (!sampling__unwinds(stage->context->sampling, record->event))
		return callchain__limited(record, unwinding->most_frames, &unwinding->marked_chain);

	const struct thread *thread = machine__thread(machine, record->pid, record->tid);
	struct runtime_walker *of_go = other_stacks__walker(unwinding->other_stacks, record);
	struct callchain chain;

	unwinding->arriving_events |= event_bit(record->event);
	if (!of_go && lookahead__take(unwinding->lookahead, record, thread, &chain))
		return chain;
	return machine__unwind(machine, thread, record, of_go ?: stage->context->walker);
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
	lookahead__free(unwinding->lookahead);
	other_stacks__free(unwinding->other_stacks);
}

const struct stage_type unwinding_stage = {
	.state_size = sizeof(struct unwinding),
	.prepare = prepare,
	.start = start,
	.preview = preview,
	.collect = collect,
	.look_ahead = look_ahead,
	.take = take,
	.deinit = deinit,
};
