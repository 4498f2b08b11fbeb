#include "util/profile/heap-ledger.h"

#include <inttypes.h>
#include <search.h>

#include "util/data/extras.h"

enum { LEVELS_WANTED = 1024 };

struct block {
	uint64_t address;
	uint64_t serial; /* counts allocations from 1 */
	uint64_t time, bytes, count;
	uint32_t task, values;
	uint32_t stack; /* in the ledger's own table */
	bool is_shown;
};

struct blocks VEC_MEMBERS(struct block);

struct process {
	void *live; /* its blocks by address, as tsearch() keeps them */
	uint32_t other_threads;
};

struct heap_ledger {
	struct profile *profile;
	const struct time_ranges *times;
	uint64_t start_time, end_time; /* of @times */

	struct u64_map process_numbers; /* by pid */
	VEC(struct process) processes;
	struct intern_table stacks; /* frames, and then as many addresses */
	struct strbuf scratch;

	uint64_t serial, live_bytes, last_change;
	uint64_t peak_serial, peak_bytes;
	struct blocks outcomes[HEAP_OUTCOMES];
	uint64_t lost_frees;

	bool finished;
	enum heap_outcome giving;
	size_t given;
};

struct heap_ledger *heap_ledger__new(struct profile *profile, const struct time_ranges *times)
{
	struct heap_ledger *ledger = NEW(struct heap_ledger);

	ledger->profile = profile;
	ledger->times = times;
	ledger->start_time = times->len ? UINT64_MAX : 0;
	ledger->end_time = times->len ? 0 : UINT64_MAX;
	vec__for_each(range, times) {
		ledger->start_time = MIN(ledger->start_time, range->start);
		ledger->end_time = MAX(ledger->end_time, range->end);
	}
	return ledger;
}

void heap_ledger__free(struct heap_ledger *ledger)
{
	if (!ledger)
		return;
	vec__for_each(process, &ledger->processes)
		tdestroy(process->live, free);
	vec__free(&ledger->processes);
	u64_map__deinit(&ledger->process_numbers);
	intern_table__deinit(&ledger->stacks);
	strbuf__deinit(&ledger->scratch);
	array__for_each(blocks, ledger->outcomes)
		vec__free(blocks);
	free(ledger);
}

static struct process *process_of(struct heap_ledger *ledger, uint32_t pid)
{
	uint32_t number = u64_map__number(&ledger->process_numbers, pid);

	return number < ledger->processes.len ? &ledger->processes.items[number] :
						vec__extend(&ledger->processes, 1);
}

/* Adds to the curve of live bytes, whose steps grow with the time gone by. */
static void note_level(struct heap_ledger *ledger, uint64_t time)
{
	struct heap_levels *levels = &ledger->profile->heap_levels;

	if (!(ledger->profile->detail & PROFILE_TIMES) || time < ledger->start_time)
		return;
	if (!levels->len ||
	    time - vec__last(levels)->time > (time - levels->items->time) / LEVELS_WANTED)
		vec__push(levels, (struct heap_level){ .time = time });
	vec__last(levels)->highest = MAX(vec__last(levels)->highest, ledger->live_bytes);
	vec__last(levels)->last = ledger->live_bytes;
}

/* The heap has stood as it is since its last change, and is about to change at @time. */
static void look_for_peak(struct heap_ledger *ledger, uint64_t time)
{
	uint64_t start = ledger->last_change, end = MAX(time, start + 1);

	ledger->last_change = time;
	if ((ledger->live_bytes > ledger->peak_bytes) &&
	    time_ranges__clip(ledger->times, &start, &end)) {
		ledger->peak_bytes = ledger->live_bytes;
		ledger->peak_serial = ledger->serial;
		ledger->outcomes[HEAP_AT_PEAK].len = 0;
	}
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct block *)a)->address, ((const struct block *)b)->address);
}

static void release(struct heap_ledger *ledger, struct process *process, uint64_t address,
		    bool is_leaked)
{
	struct block **found = tfind(&(struct block){ .address = address }, &process->live,
				     by_address);
	AUTO_FREE struct block *block = found ? *found : NULL;

	if (!block)
		return;
	tdelete(block, &process->live, by_address);
	ledger->live_bytes -= block->bytes;
	if (!block->is_shown)
		return;
	if (block->serial <= ledger->peak_serial)
		vec__push(&ledger->outcomes[HEAP_AT_PEAK], *block);
	if (is_leaked && time_ranges__hold(ledger->times, block->time))
		vec__push(&ledger->outcomes[HEAP_LEAKED], *block);
}

/* A node of the tree starts with the pointer to its item. */
static void release_all(struct heap_ledger *ledger, struct process *process, bool are_leaked)
{
	while (process->live)
		release(ledger, process, (*(struct block **)process->live)->address, are_leaked);
	process->other_threads = 0;
}

void heap_ledger__allocate(struct heap_ledger *ledger, const struct record *record,
			   const struct profile_sample *sample, bool is_shown)
{
	if (record->time > ledger->end_time)
		return;

	struct process *process = process_of(ledger, record->pid);
	struct block *block = NEW(struct block);

	strbuf__clear(&ledger->scratch);
	strbuf__add(&ledger->scratch, sample->frames, sample->depth * sizeof(*sample->frames));
	strbuf__add(&ledger->scratch, sample->addresses,
		    sample->depth * sizeof(*sample->addresses));
	look_for_peak(ledger, record->time);
	*block = (struct block){
		.address = sample__number(&record->sample, EXTRA_HEAP_BLOCK, 0),
		.serial = ++ledger->serial,
		.time = record->time,
		.bytes = sample->weight.period,
		.count = sample->weight.second,
		.is_shown = is_shown,
		.task = sample->task,
		.values = sample->values,
		.stack = intern_table__add(&ledger->stacks, ledger->scratch.items,
					   ledger->scratch.len),
	};
	/* If the address is in use, it was freed in a way that we did not see. */
	release(ledger, process, block->address, false);
	mem__check(tsearch(block, &process->live, by_address));
	ledger->live_bytes += block->bytes;
	note_level(ledger, record->time);
}

void heap_ledger__follow(struct heap_ledger *ledger, const struct record *record)
{
	bool is_exec = record->kind == RECORD_COMM && record->comm.exec;

	if (record->kind == RECORD_SAMPLE)
		ledger->lost_frees += sample__number(&record->sample, EXTRA_HEAP_LOST_FREES, 0);
	if (record->time > ledger->end_time)
		return;
	if (record->kind == RECORD_FORK && record->pid != record->tid) {
		process_of(ledger, record->pid)->other_threads++;
	} else if (record->kind == RECORD_EXIT && process_of(ledger, record->pid)->other_threads) {
		process_of(ledger, record->pid)->other_threads--;
	} else if (record->kind == RECORD_SAMPLE) {
		look_for_peak(ledger, record->time);
		release(ledger, process_of(ledger, record->pid),
			sample__number(&record->sample, EXTRA_HEAP_BLOCK, 0), false);
		note_level(ledger, record->time);
	} else if (record->kind == RECORD_EXIT || is_exec) {
		/* A program that executes another has not ended, so it has leaked nothing. */
		look_for_peak(ledger, record->time);
		release_all(ledger, process_of(ledger, record->pid), !is_exec);
		note_level(ledger, record->time);
	}
}

static int by_serial(const void *a, const void *b)
{
	return COMPARE(((const struct block *)a)->serial, ((const struct block *)b)->serial);
}

static void finish(struct heap_ledger *ledger)
{
	ledger->finished = true;
	look_for_peak(ledger, UINT64_MAX);
	vec__for_each(process, &ledger->processes)
		release_all(ledger, process, true);
	array__for_each(blocks, ledger->outcomes)
		vec__sort(blocks, by_serial);
	if (ledger->lost_frees)
		feedback__warn(ledger->profile->feedback,
			       "at least %" PRIu64
			       " frees were lost while recording, so heap-leaked "
			       "and heap-peak may hold blocks that had been freed",
			       ledger->lost_frees);
}

bool heap_ledger__next(struct heap_ledger *ledger, struct profile_sample *sample,
		       enum heap_outcome *outcome)
{
	if (!ledger->finished)
		finish(ledger);
	while (ledger->giving < HEAP_OUTCOMES &&
	       ledger->given == ledger->outcomes[ledger->giving].len) {
		ledger->giving++;
		ledger->given = 0;
	}
	if (ledger->giving == HEAP_OUTCOMES)
		return false;

	const struct block *block = &ledger->outcomes[ledger->giving].items[ledger->given++];
	const struct interned *stack = &ledger->stacks.items.items[block->stack];

	*outcome = ledger->giving;
	sample->task = block->task;
	sample->values = block->values;
	sample->time = MAX(block->time, ledger->start_time);
	sample->weight = (struct weight){ 1, block->bytes, block->count };
	sample->depth = stack->size / (sizeof(struct frame) + sizeof(uint64_t));
	sample->frames = stack->bytes;
	sample->addresses = (const uint64_t *)(sample->frames + sample->depth);
	return true;
}
