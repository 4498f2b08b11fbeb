/*
 * The stage that turns the heap agent's messages into samples: one of heap-allocated, with a stack,
 * for each block that the agent picked, and one of heap-freed when such a block is freed. The peak
 * and the leaks follow from those when the recording is read; see util/profile/heap-ledger.h.
 */
#include <inttypes.h>
#include <math.h>

#include "arch/registers.h"
#include "util/base/text.h"
#include "util/data/extras.h"
#include "util/record/heap-coverage.h"
#include "util/record/python/inbox.h"

struct heap_stage {
	struct heap_channel *channel;
	uint32_t allocated, freed; /* events */
	uint64_t time; /* up to which records have entered */
	uint64_t told_lost_frees;
	unsigned short random[3];
	struct heap_coverage coverage;
	struct u64_vec extras, chain;
};

static bool wanted(const struct sampling *sampling)
{
	return sampling->heap;
}

static struct error *prepare(struct stage *stage)
{
	struct heap_stage *heap = stage->state;
	struct sampling *sampling = stage->context->sampling;

	if (!arch__host())
		return error__new("--heap: cannot unwind on this architecture");
	heap->channel = sampling->heap;
	heap->coverage.feedback = stage->context->feedback;
	heap->coverage.is_exact = heap_channel__interval(heap->channel) == 1;
	sampling__need_stacks(sampling);
	heap->allocated = sampling__add_made_up(sampling, MADE_UP_HEAP_ALLOCATED, NULL);

	struct perf_event_attr *attr = &vec__last(&sampling->made_up.events)->attr;

	/* From this, a reader knows how exact the estimates are. */
	attr->sample_period = heap_channel__interval(heap->channel);
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	heap->freed = sampling__add_made_up(sampling, MADE_UP_HEAP_FREED, NULL);
	return NULL;
}

static void ask_for_python(struct stage *stage)
{
	const struct heap_stage *heap = stage->state;

	if (stage->context->python)
		heap_channel__ask_for_python(heap->channel, stage->context->python->salt + 1);
}

static struct error *start(struct stage *stage)
{
	ask_for_python(stage);
	return NULL;
}

static struct record sample_of(const struct heap_stage *heap, const struct heap_message *message,
			       uint32_t event)
{
	return (struct record){ RECORD_SAMPLE,	   PERF_RECORD_MISC_USER, event,
				message->pid,	   message->tid,	  RECORD_UNKNOWN,
				.time = heap->time };
}

/* A sample's registers come in the order of their bits. Returns those bits. */
static uint64_t lay_out_registers(const struct heap_message *message, uint64_t values[3])
{
	const struct arch_registers *registers = arch__host()->registers;
	const struct u64_entry given[] = {
		{ registers->by_number[registers->pc].sample_bit, message->pc },
		{ registers->by_number[registers->sp].sample_bit, message->sp },
		{ registers->by_number[registers->fp].sample_bit, message->fp }
	};
	uint64_t mask = 0;

	array__for_each(each, given)
		mask |= UINT64_C(1) << each->key;
	array__for_each(each, given)
		values[__builtin_popcountll(mask & ((UINT64_C(1) << each->key) - 1))] = each->value;
	return mask;
}

/* A block of the mean size is picked 63% of the time, and so stands for 1.58 such blocks. */
static double blocks_behind(const struct heap_stage *heap, uint64_t size)
{
	uint64_t interval = heap_channel__interval(heap->channel);

	return interval == 1 || !size ? 1 : -1 / expm1(-(double)size / (double)interval);
}

static void enter_allocation(struct stage *stage, const struct heap_message *message,
			     const uint8_t *stack)
{
	struct heap_stage *heap = stage->state;
	struct record record = sample_of(heap, message, heap->allocated);
	struct sample *sample = &record.sample;
	uint64_t size = MIN(message->size, UINT64_C(1) << 48), registers[3];
	double blocks = blocks_behind(heap, size);
	/* Counts are whole, so they are rounded at random, which keeps their sums right. */
	uint64_t block[] = { message->address, (uint64_t)(blocks + erand48(heap->random)) };

	sample->ip = message->pc;
	sample->period = llround((double)size * blocks);
	sample->user_regs_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->user_regs_mask = lay_out_registers(message, registers);
	sample->user_regs = registers;
	sample->user_stack = stack;
	sample->user_stack_size = message->stack_size;
	sample__add_extra(sample, &heap->extras, EXTRA_HEAP_BLOCK, block, sizeof(block));
	heap_coverage__count(&heap->coverage, message->pid, sample->period);
	stage__enter(stage, &record);
}

static void pass_free(struct stage *stage, const struct heap_message *message, enum extra_tag tag,
		      uint64_t number)
{
	struct heap_stage *heap = stage->state;
	struct record record = sample_of(heap, message, heap->freed);

	sample__add_number(&record.sample, &heap->extras, tag, number);
	stage__finish(stage, &record);
}

static void advance(struct stage *stage, uint64_t time)
{
	struct heap_stage *heap = stage->state;
	struct heap_message message;

	for (const uint8_t *stack; (stack = heap_channel__next(heap->channel, time, &message));) {
		/* A writer that was held up can come after the kernel's later records. */
		heap->time = MAX(heap->time, message.time);
		if (message.kind == HEAP_ALLOCATED)
			enter_allocation(stage, &message, stack);
		else if (message.kind == HEAP_FREED)
			pass_free(stage, &message, EXTRA_HEAP_BLOCK, message.address);
		else if (message.kind == HEAP_STARTED)
			heap_coverage__add_process(&heap->coverage, message.pid, message.address);
		else if (stage->context->python)
			python_inbox__give(stage->context->python, message.tid, stack,
					   message.stack_size);
	}
	heap->time = MAX(heap->time, time);
}

/* What programs call only to allocate, and which calls nothing but the next of them. */
static bool is_allocator(const char *symbol)
{
	static const char *const starts[] = { "_Znw", "_Zna", "__rust_", "__rdl_", "__rg_" };

	array__for_each(start, starts)
		if (text__starts_with(symbol, *start))
			return !text__starts_with(symbol, "__rust_") || strstr(symbol, "alloc");
	return strstr(symbol, "7___rustc") && strstr(symbol, "alloc"); /* the same, mangled */
}

/* How many of the innermost @entries are the agent's, or within an allocator that called it. */
static uint32_t allocator_depth(struct stage *stage, const struct record *record,
				const uint64_t *entries, uint32_t count)
{
	struct machine *machine = stage->context->machine;
	const struct thread *thread = machine__thread(machine, record->pid, record->tid);
	const struct dso *agent = NULL;
	uint32_t depth = 0;

	for (; depth + 1 < count && entries[depth + 1] != CALLCHAIN_TRUNCATED; depth++) {
		uint64_t address = entries[depth] - 1;
		const struct map *map = machine__find_map(machine, thread, record->cpumode,
							  address);

		if (!map)
			break;
		agent = agent ?: map->dso;
		if (map->dso == agent)
			continue;

		const struct symbol *symbol = dso__find_symbol(
			map->dso, dso__address(map->dso, map__offset(map, address, record->time)));

		if (symbol && is_allocator(symbol->name))
			continue;

		/* What the agent calls is the allocator, which may call the agent in turn. */
		map = machine__find_map(machine, thread, record->cpumode, entries[depth + 1] - 1);
		if (!map || map->dso != agent)
			break;
	}
	return depth;
}

/* Makes the allocator's caller the sample's own frame, at its call. */
static void drop_allocator(struct stage *stage, struct record *record)
{
	struct heap_stage *heap = stage->state;
	struct sample *sample = &record->sample;

	if (sample->callchain_length < 2)
		return;

	const uint64_t *entries = sample->callchain + 1; /* after the mark of user space */
	uint32_t count = sample->callchain_length - 1;
	uint32_t depth = allocator_depth(stage, record, entries, count);

	if (!depth)
		return;
	sample->ip = entries[depth] - 1;
	heap->chain.len = 0;
	vec__push(&heap->chain, PERF_CONTEXT_USER);
	vec__push(&heap->chain, sample->ip);
	vec__append(&heap->chain, entries + depth + 1, count - depth - 1);
	sample->callchain = heap->chain.items;
	sample->callchain_length = heap->chain.len;
	if (stage->context->stack_pointers)
		stage->context->stack_pointers += depth;
}

static void take(struct stage *stage, struct record *record)
{
	struct heap_stage *heap = stage->state;

	if (record->kind != RECORD_SAMPLE)
		heap_coverage__follow(&heap->coverage, record);
	else if (record->event == heap->allocated)
		drop_allocator(stage, record);
	stage__pass(stage, record);
}

static void collect(struct stage *stage)
{
	struct heap_stage *heap = stage->state;

	heap_coverage__look(&heap->coverage, heap->time);
	ask_for_python(stage);
}

static void flush(struct stage *stage, UNUSED uint64_t time)
{
	struct heap_stage *heap = stage->state;
	struct heap_losses losses = heap_channel__losses(heap->channel);
	struct feedback *feedback = stage->context->feedback;
	uint64_t lost_frees = MAX(losses.frees, losses.broken);

	if (lost_frees > heap->told_lost_frees)
		pass_free(stage, &(struct heap_message){ 0 }, EXTRA_HEAP_LOST_FREES,
			  lost_frees - heap->told_lost_frees);
	heap->told_lost_frees = lost_frees;
	if (losses.broken)
		feedback__warn(feedback,
			       "the heap's records end early, as a program overwrote their "
			       "buffer or was stopped while it wrote; leaks are overstated");
	else if (losses.allocations || losses.frees)
		feedback__warn(feedback,
			       "%" PRIu64 " allocations and %" PRIu64 " frees were lost, as the "
			       "recorder was stopped or a signal handler used the heap; "
			       "leaks may be overstated",
			       losses.allocations, losses.frees);
	if (heap_coverage__finish(&heap->coverage))
		heap_channel__keep_agent(heap->channel);
}

static void deinit(struct stage *stage)
{
	struct heap_stage *heap = stage->state;

	heap_coverage__deinit(&heap->coverage);
	vec__free(&heap->extras);
	vec__free(&heap->chain);
}

const struct stage_type heap_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct heap_stage),
	.prepare = prepare,
	.start = start,
	.collect = collect,
	.advance = advance,
	.take = take,
	.flush = flush,
	.deinit = deinit,
};
