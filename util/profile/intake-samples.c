/*
 * One sample's way into a profile: it is selected, weighed, and given its stack and attributes.
 * Most come out whole. A duration comes out as the pieces that the selection keeps or tells apart,
 * and where branches are counted, a sample comes out as each of its branches.
 */
#include "util/data/extras.h"
#include "util/profile/branch-blocks.h"
#include "util/profile/intake-state.h"
#include "util/profile/selection.h"

/* A thread's first and last switches may go unrecorded, so its samples and exit count too. */
void intake__set_running(struct intake *intake, uint32_t tid, bool running)
{
	if (!tid)
		return;

	uint64_t *was_running = u64_map__at(&intake->running, tid);

	intake->context.parallelism += running - *was_running;
	*was_running = running;
}

static struct weight weigh(struct intake *intake, struct profile_event *event)
{
	const struct record *record = intake->context.record;
	struct weight weight = { 1, record->sample.period, 0 };

	if (unlikely(intake->running.entries.len) && !event->metric->is_duration &&
	    !u64_map__find(&intake->running, record->tid))
		intake__set_running(intake, record->tid, true);
	if (unlikely(event->metric == &weights_metric))
		weight.period = record->sample.weight ?: 1;
	if (event->second)
		event->has_second |= event->second->weigh(&intake->context, &weight.second);
	return weight;
}

/* A process goes by the name of its first thread, which may never be sampled. */
static uint32_t add_task(const struct sample_context *context, const struct thread *thread)
{
	uint32_t pid = thread->pid;
	uint32_t task = profile__task(context->profile, pid, thread->tid, thread->comm);

	if (!u64_map__find(&context->profile->leaders, pid)) {
		const struct thread *leader = machine__thread(context->machine, pid, pid);

		if (leader->named)
			profile__task(context->profile, pid, pid, leader->comm);
	}
	return task;
}

static inline uint32_t task_of(struct intake *intake, const struct thread *thread)
{
	if (likely(thread->serial == intake->last_serial))
		return intake->last_task;
	if (!u64_map__find(&intake->tasks, thread->serial))
		*u64_map__at(&intake->tasks, thread->serial) = add_task(&intake->context, thread);
	intake->last_serial = thread->serial;
	return intake->last_task = *u64_map__find(&intake->tasks, thread->serial);
}

/* Changes whenever an address of the sampled thread may come to mean something else. Never 0. */
static uint64_t maps_version(const struct intake *intake)
{
	return intake->context.thread->maps->version + ((intake->kernel_changes + 1) << 40);
}

static bool read_value(struct intake *intake, struct attribute_value *value)
{
	if (!value->attribute->read(&intake->context, value))
		return false;
	if (value->text)
		value->text = profile__keep(intake->context.profile, value->text);
	return true;
}

static bool recall_value(struct intake *intake, struct attribute_value *value)
{
	const struct attribute *attribute = value->attribute;
	uint64_t basis = attribute->basis(&intake->context), maps = maps_version(intake);
	uint64_t hash = hash__pair(basis, (uintptr_t)attribute ^ maps);

	if (!intake->cached_values)
		intake->cached_values = NEW_ARRAY(struct cached_value, CACHED_VALUES);

	struct cached_value *slot = &intake->cached_values[hash % CACHED_VALUES];

	if (slot->value.attribute != attribute || slot->basis != basis || slot->maps != maps) {
		if (!read_value(intake, value))
			return false;
		*slot = (struct cached_value){ *value, basis, maps };
	}
	*value = slot->value;
	return true;
}

static uint32_t read_values(struct intake *intake, const struct attribute_list *attributes)
{
	struct profile *profile = intake->context.profile;

	intake->values.len = 0;
	vec__for_each(attribute, attributes) {
		struct attribute_value value = { .attribute = *attribute };

		if ((*attribute)->basis ? recall_value(intake, &value) : read_value(intake, &value))
			vec__push(&intake->values, value);
	}
	if (!intake->values.len)
		return NO_VALUES;
	return profile__add_values(profile, (struct attribute_values){ intake->values.items,
								       intake->values.len });
}

static bool selects_cpu(const struct intake *intake, const struct record *record)
{
	const struct u32_vec *cpus = &intake->context.selection->cpus;
	bool on_cpu = !cpus->len;

	vec__for_each(cpu, cpus)
		on_cpu |= *cpu == record->cpu;
	return on_cpu;
}

bool intake__selects(const struct intake *intake, const struct record *record)
{
	return selects_cpu(intake, record) && time_ranges__hold(&intake->times, record->time);
}

/* Otherwise the code between two of a sample's branches need not have run straight through. */
static bool has_every_branch(const struct perf_event_attr *attr)
{
	return event_attr__has_branches(attr) && attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY;
}

static inline const struct thread *thread_of(struct sample_context *context,
					     const struct record *record)
{
	const struct thread *last = context->thread;

	if (likely(last && last->tid == record->tid && last->pid == record->pid))
		return last;
	return machine__thread(context->machine, record->pid, record->tid);
}

/* Whether the record's bytes and a snapshot of its maps are all that its stack needs. */
static inline bool stack_can_wait(const struct intake *intake, const struct record *record)
{
	const struct sample *sample = &record->sample;

	if (!record->is_lasting || !snapshot__suits(intake->context.thread->maps) ||
	    !cpumode__is_host(record->cpumode) ||
	    (sample->extra_words && sample__extra(sample, EXTRA_LANGUAGE).size))
		return false;
	if (sample->user_regs_abi)
		return sample->user_stack;
	return sample->callchain_length < intake->taken.items[record->event].chain_limit;
}

/* The heap's ledger keeps the stack of each block. */
static ALWAYS_INLINE void read_stack(struct intake *intake, const struct record *record)
{
	if (likely(intake->defers_stacks && !intake->heap && stack_can_wait(intake, record)))
		intake->sample.depth = 0;
	else
		stack_reader__read(&intake->stacks, &intake->sample);
}

/* Fills in what all the pieces of a sample share. */
static void take_sample(struct intake *intake, const struct record *record, uint32_t event)
{
	struct sample_context *context = &intake->context;
	const struct thread *thread = thread_of(context, record);
	struct profile_sample *sample = &intake->sample;

	context->record = record;
	context->thread = thread;
	context->branch = NULL;
	sample->event = event;
	sample->sum_event = context->profile->events.items[event].metric->in_wall_time ?
				    intake->wall_event :
				    0;
	sample->task = task_of(intake, thread);
	sample->weight = weigh(intake, &context->profile->events.items[event]);

	read_stack(intake, record);
	context->frames = sample->frames;
	context->depth = sample->depth;
	if (unlikely(record->sample.branch_count) && context->profile->detail & PROFILE_JUMPS &&
	    has_every_branch(&context->header->events.items[record->event].attr))
		sample_context__count_blocks(context, event);
}

static inline const struct profile_sample *give_out(struct intake *intake, uint64_t start,
						    uint64_t end)
{
	const struct attribute_list *attributes =
		&intake->taken.items[intake->context.record->event].attributes;

	intake->context.time = start;
	intake->sample.time = end;
	intake->sample.values = attributes->len ? read_values(intake, attributes) : NO_VALUES;
	return &intake->sample;
}

static const struct profile_sample *next_branch(struct intake *intake)
{
	struct sample_context *context = &intake->context;
	const struct record *record = context->record;

	intake->branch = sample__branch(&record->sample,
					record->sample.branch_count - intake->branches_left--);
	intake->sample.weight = (struct weight){ 1, 1, 0 };
	context->branch = &intake->branch;
	context->branch_target = stack_reader__read_branch(&intake->stacks, &intake->sample);
	context->frames = intake->sample.frames;
	context->depth = intake->sample.depth;
	return give_out(intake, record->time, record->time);
}

static struct branch_key key_of_branch(const struct intake *intake, uint32_t index)
{
	return (struct branch_key){ intake->context.record->sample.branches[index],
				    maps_version(intake), intake->sample.task,
				    intake->sample.event };
}

/* It leaves the intake's own sample alone, as that may have more branches. */
static const struct profile_sample *give_repeats(struct intake *intake,
						 struct repeated_branch *slot)
{
	intake->repeated_source = slot->source;
	intake->repeated = (struct profile_sample){
		slot->key.event,
		slot->key.task,
		slot->values,
		.time = intake->sample.time,
		.weight = { slot->owed, slot->owed, 0 },
		.frames = &intake->repeated_source,
		.depth = 1,
	};
	slot->owed = 0;
	return &intake->repeated;
}

/* What a JIT has at an address depends on the time. */
static bool is_in_jit(const struct profile *profile, const struct frame *frame)
{
	return frame->dso != NO_HANDLE && dso__kind(profile__dso(profile, frame->dso)) == DSO_JIT;
}

static void prefetch_branches(struct intake *intake)
{
	if (!intake->repeats)
		intake->repeats = NEW(struct branch_repeats);
	for (uint32_t i = 0; i < intake->branches_left; i++) {
		struct branch_key key = key_of_branch(intake, i);

		__builtin_prefetch(branch_repeats__slot(intake->repeats, &key));
	}
}

/* As next_branch(), but passes over repeats. The last is given out, for the sample's time. */
static const struct profile_sample *next_new_branch(struct intake *intake)
{
	const struct sample_context *context = &intake->context;
	uint32_t count = context->record->sample.branch_count;

	if (intake->branches_left == count)
		prefetch_branches(intake);
	for (; intake->branches_left > 1; intake->branches_left--) {
		struct branch_key key = key_of_branch(intake, count - intake->branches_left);
		struct repeated_branch *slot = branch_repeats__slot(intake->repeats, &key);

		if (repeated_branch__count(slot, &key))
			continue;
		if (slot->owed)
			return give_repeats(intake, slot);

		const struct profile_sample *sample = next_branch(intake);

		if (!is_in_jit(context->profile, sample->frames) &&
		    !is_in_jit(context->profile, &context->branch_target))
			*slot = (struct repeated_branch){ key, *sample->frames,
							  .values = sample->values };
		return sample;
	}
	return next_branch(intake);
}

const struct profile_sample *intake__next_repeats(struct intake *intake)
{
	struct branch_repeats *repeats = intake->repeats;

	for (; repeats && repeats->drained < BRANCH_REPEAT_SLOTS; repeats->drained++)
		if (repeats->slots[repeats->drained].owed)
			return give_repeats(intake, &repeats->slots[repeats->drained]);
	return NULL;
}

const struct profile_sample *intake__next_piece(struct intake *intake)
{
	uint64_t start = intake->rest_start, end = intake->rest_end;

	if (intake->branches_left)
		return intake->taken.items[intake->context.record->event].counts_repeats ?
			       next_new_branch(intake) :
			       next_branch(intake);
	if (start == end || !time_ranges__clip(&intake->times, &start, &end)) {
		intake->rest_start = intake->rest_end;
		return NULL;
	}
	if (intake->quantum)
		end = start + MIN(end - start, intake->quantum - start % intake->quantum);
	intake->rest_start = end;
	intake->sample.weight = weight__part(&intake->whole, end - start, intake->whole.period);
	return give_out(intake, start, end);
}

static const struct profile_sample *first_piece(struct intake *intake, const struct record *record,
						uint32_t event)
{
	uint64_t start = record->time - record->sample.period, end = record->time;

	if (!selects_cpu(intake, record) || !time_ranges__clip(&intake->times, &start, &end))
		return NULL;
	take_sample(intake, record, event);
	if (intake->context.selection->hides_idle && sample_context__is_idle(&intake->context))
		return NULL;
	intake->whole = intake->sample.weight;
	intake->rest_start = start;
	intake->rest_end = record->time;
	return intake__next_piece(intake);
}

/*
 * A thread passes the start and the end of a span while it runs, so a wait lies wholly within the
 * span or wholly outside, and its end tells which.
 */
static bool is_slow_enough(const struct sample_context *context, const struct record *record)
{
	if (recorded_event__span_name(&context->header->events.items[record->event]))
		return record->sample.period >= context->selection->slower_than;
	return span_index__find(&context->spans, record->tid, record->time);
}

/* The ledger needs every block, also those outside the selection. */
static const struct profile_sample *follow_heap(struct intake *intake, const struct record *record,
						uint32_t event)
{
	bool is_shown = selects_cpu(intake, record) && (!intake->context.selection->slower_than ||
							is_slow_enough(&intake->context, record));

	take_sample(intake, record, event);
	heap_ledger__allocate(intake->heap, record, give_out(intake, record->time, record->time),
			      is_shown);
	return is_shown && time_ranges__hold(&intake->times, record->time) ? &intake->sample : NULL;
}

const struct profile_sample *intake__next_of_heap(struct intake *intake)
{
	static const struct record none = { RECORD_SAMPLE, .cpu = RECORD_UNKNOWN };
	enum heap_outcome outcome;

	if (!intake->heap || !heap_ledger__next(intake->heap, &intake->sample, &outcome))
		return NULL;
	intake->context.record = &none;
	intake->sample.event = intake->heap_events[outcome];
	intake->sample.sum_event = 0;
	intake->context.profile->events.items[intake->sample.event].has_second = true;
	return &intake->sample;
}

static const struct profile_sample *take_instant(struct intake *intake, const struct record *record,
						 uint32_t event)
{
	if (!intake__selects(intake, record))
		return NULL;
	take_sample(intake, record, event);
	if (intake->taken.items[record->event].treatment != TAKE_BRANCHES)
		return give_out(intake, record->time, record->time);
	intake->branches_left = record->sample.branch_count;
	return intake__next_piece(intake);
}

static NOINLINE const struct profile_sample *take_with_care(struct intake *intake,
							    const struct record *record,
							    uint32_t event)
{
	enum treatment treatment = intake->taken.items[record->event].treatment;
	uint64_t period = record->sample.period;

	if (treatment == TAKE_ALLOCATIONS)
		return follow_heap(intake, record, event);
	if (treatment == TAKE_FREES && intake->heap)
		heap_ledger__follow(intake->heap, record);
	if (treatment == TAKE_FREES || treatment == TAKE_NONE)
		return NULL;
	if (treatment == TAKE_SPANS && !period) {
		intake->context.profile->events.items[event].unpaired++;
		return NULL;
	}
	if (intake->context.selection->slower_than && !is_slow_enough(&intake->context, record))
		return NULL;
	/* A duration that cannot be placed in time counts whole, like any other sample. */
	if ((treatment == TAKE_DURATIONS || treatment == TAKE_SPANS) && period &&
	    period <= record->time && record->time <= INT64_MAX)
		return first_piece(intake, record, event);
	return take_instant(intake, record, event);
}

const struct profile_sample *intake__take(struct intake *intake, const struct record *record)
{
	struct profile_sample *sample = &intake->sample;
	struct sample_context *context = &intake->context;
	uint32_t event = intake->events.items[record->event];

	/* Without context switches, each thread is taken to run alone, so latency is period. */
	if (unlikely(intake->taken.items[record->event].treatment != TAKE_PLAINLY ||
		     context->profile->has_switches))
		return take_with_care(intake, record, event);
	context->record = record;
	context->thread = thread_of(context, record);
	sample->event = event;
	sample->sum_event = 0;
	sample->task = task_of(intake, context->thread);
	sample->values = NO_VALUES;
	sample->time = record->time;
	sample->weight = (struct weight){ 1, record->sample.period, record->sample.period };
	read_stack(intake, record);
	return sample;
}
