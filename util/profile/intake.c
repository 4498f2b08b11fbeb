#include "util/profile/intake.h"

#include "util/base/text.h"
#include "util/profile/attribute.h"
#include "util/profile/branch-blocks.h"
#include "util/profile/events.h"
#include "util/profile/heap-ledger.h"
#include "util/profile/stack-reader.h"
#include "util/profile/watched.h"

enum { MOST_PIECES = 1000000 }; /* into which the steps of time may cut one duration */

struct intake {
	struct sample_context context;
	struct time_ranges times;
	bool began_reading;
	uint64_t quantum; /* durations are cut at its multiples; 0 for nowhere */

	struct u32_vec events; /* the profile's event for each of the header's */
	VEC(struct attribute_list) attributes; /* likewise, those to read */
	VEC(bool) is_unwanted; /* for each of the header's events */
	uint32_t wall_event; /* the profile's; 0 if the recording lacks its parts */
	struct u64_map tasks; /* by thread serial */
	uint32_t last_serial, last_task;
	struct u64_map running; /* by tid, whether it is on a CPU */

	struct profile_sample sample;
	struct stack_reader stacks;
	VEC(struct attribute_value) values;

	struct heap_ledger *heap; /* NULL unless the recording has the heap's events */
	uint32_t heap_events[HEAP_OUTCOMES]; /* the profile's */

	/* Of a duration, what it weighs in all, and the part that is still to be given out. */
	struct weight whole;
	uint64_t rest_start, rest_end;

	/* Of a sample that is given out as its branches. */
	struct branch_record branch;
	uint32_t branches_left;
};

static struct attribute_list attributes_to_read(const struct sample_context *context,
						const struct recorded_event *event)
{
	struct attribute_list wanted = { 0 };
	size_t count;
	const struct attribute *all = attribute__all(&count);

	for (size_t i = 0; context->profile->detail & PROFILE_ATTRIBUTES && i < count; i++)
		if (all[i].usual && attribute__applies(&all[i], event))
			attribute_list__add(&wanted, &all[i]);
	vec__for_each(attribute, &context->selection->attributes)
		if (attribute__applies(*attribute, event))
			attribute_list__add(&wanted, *attribute);
	return wanted;
}

/* An event that no recording holds, as it is worked out from @source and others. */
static uint32_t join_derived(struct intake *intake, struct recorded_event source,
			     enum made_up_event event)
{
	source.name = made_up_event__name(event);
	source.attr.config = made_up_event__config(event);
	return profile__join_event(intake->context.profile, intake->context.header, &source,
				   COUNT_SAMPLES, &intake->events);
}

static void add_derived_events(struct intake *intake, const struct recorded_event *event)
{
	enum made_up_event kind = event_attr__made_up(&event->attr, event->name);

	/* The parts of wall-time are all there if the time on a CPU is. */
	if (kind == MADE_UP_ON_CPU)
		intake->wall_event = join_derived(intake, *event, MADE_UP_WALL);
	if (kind == MADE_UP_HEAP_ALLOCATED && !intake->heap) {
		intake->heap = heap_ledger__new(intake->context.profile, &intake->times);
		intake->heap_events[HEAP_AT_PEAK] = join_derived(intake, *event, MADE_UP_HEAP_PEAK);
		intake->heap_events[HEAP_LEAKED] = join_derived(intake, *event,
								MADE_UP_HEAP_LEAKED);
	}
}

/* Each wait comes with a wait for a CPU or two, so one of those events is a third of the work. */
static bool is_unwanted(const struct selection *selection, const struct recorded_event *event)
{
	vec__for_each(name, &selection->shown_events)
		if (text__starts_with(event->name, *name) ||
		    !strcmp(*name, made_up_event__name(MADE_UP_WALL)))
			return false;
	return selection->shown_events.len &&
	       metric__of_periods(&event->attr, event->name)->in_wall_time;
}

static void learn_events(struct intake *intake)
{
	const struct header *header = intake->context.header;

	while (intake->events.len < header->events.len) {
		const struct recorded_event *event = &header->events.items[intake->events.len];

		vec__push(&intake->events,
			  profile__join_event(intake->context.profile, header, event,
					      intake->context.selection->counted, &intake->events));
		vec__push(&intake->is_unwanted, is_unwanted(intake->context.selection, event));
		vec__push(&intake->attributes, attributes_to_read(&intake->context, event));
		add_derived_events(intake, event);
	}
}

struct error *intake__new(struct profile *profile, const struct header *header, bool live,
			  const struct selection *selection, struct intake **intake)
{
	AUTO(intake) struct intake *made = NEW(struct intake);

	made->context = (struct sample_context){
		.profile = profile,
		.selection = selection,
		.header = header,
		.machine = machine__new(profile->dsos, live ? NULL : header),
	};
	made->sample.context = &made->context;
	vec__for_each(attribute, &selection->attributes)
		if ((*attribute)->steps_in_time)
			made->quantum = selection__quantum(selection);
	made->stacks.context = &made->context;
	made->stacks.language = (struct language_frames){ profile->dsos,
							  .table = &header->functions };
	if (selection->time)
		TRY(error__wrap(time_ranges__parse(&made->times, selection->time, header),
				"--time"));
	if (live)
		learn_events(made);
	*intake = TAKE(made);
	return NULL;
}

void intake__free(struct intake *intake)
{
	if (!intake)
		return;
	sample_context__deinit(&intake->context);
	vec__free(&intake->times);
	vec__for_each(attributes, &intake->attributes)
		vec__free(attributes);
	vec__free(&intake->attributes);
	vec__free(&intake->events);
	vec__free(&intake->is_unwanted);
	u64_map__deinit(&intake->tasks);
	u64_map__deinit(&intake->running);
	stack_reader__deinit(&intake->stacks);
	heap_ledger__free(intake->heap);
	vec__free(&intake->values);
	free(intake);
}

void intake__redirect(struct intake *intake, struct profile *profile)
{
	intake->context.profile = profile;
	intake->last_serial = 0;
	u64_map__deinit(&intake->tasks);
}

/* A thread's first and last switches may go unrecorded, so its samples and exit count too. */
static void set_running(struct intake *intake, uint32_t tid, bool running)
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
		set_running(intake, record->tid, true);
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

static uint32_t task_of(struct intake *intake, const struct thread *thread)
{
	if (likely(thread->serial == intake->last_serial))
		return intake->last_task;
	if (!u64_map__find(&intake->tasks, thread->serial))
		*u64_map__at(&intake->tasks, thread->serial) = add_task(&intake->context, thread);
	intake->last_serial = thread->serial;
	return intake->last_task = *u64_map__find(&intake->tasks, thread->serial);
}

static uint32_t read_values(struct intake *intake, const struct attribute_list *attributes)
{
	struct profile *profile = intake->context.profile;

	intake->values.len = 0;
	vec__for_each(attribute, attributes) {
		struct attribute_value value = { .attribute = *attribute };

		if (!(*attribute)->read(&intake->context, &value))
			continue;
		if (value.text)
			value.text = profile__keep(profile, value.text);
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

static bool selects(const struct intake *intake, const struct record *record)
{
	return selects_cpu(intake, record) && time_ranges__hold(&intake->times, record->time);
}

/* Fills in what all the pieces of a sample share. */
static void take_sample(struct intake *intake, const struct record *record, uint32_t event)
{
	struct sample_context *context = &intake->context;
	const struct thread *thread = machine__thread(context->machine, record->pid, record->tid);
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

	stack_reader__read(&intake->stacks, sample);
	context->frames = sample->frames;
	context->depth = sample->depth;
	if (unlikely(record->sample.branch_count) && context->profile->detail & PROFILE_JUMPS &&
	    event_attr__has_branches(&context->header->events.items[record->event].attr))
		sample_context__count_blocks(context, event);
}

static inline const struct profile_sample *give_out(struct intake *intake, uint64_t start,
						    uint64_t end)
{
	const struct attribute_list *attributes =
		&intake->attributes.items[intake->context.record->event];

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

/* The next branch of the current sample, or the next piece of its duration; or NULL. */
static const struct profile_sample *next_piece(struct intake *intake)
{
	uint64_t start = intake->rest_start, end = intake->rest_end;

	if (intake->branches_left)
		return next_branch(intake);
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
	return next_piece(intake);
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
	take_sample(intake, record, event);
	heap_ledger__allocate(intake->heap, record, give_out(intake, record->time, record->time));
	if (intake->context.selection->slower_than && !is_slow_enough(&intake->context, record))
		return NULL;
	return selects(intake, record) ? &intake->sample : NULL;
}

static const struct profile_sample *next_of_heap(struct intake *intake)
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

static const struct profile_sample *follow_sample(struct intake *intake,
						  const struct record *record)
{
	if (unlikely(record->event >= intake->events.len))
		learn_events(intake);
	if (unlikely(intake->is_unwanted.items[record->event]))
		return NULL;

	uint32_t event = intake->events.items[record->event];
	uint64_t period = record->sample.period;

	if (unlikely(intake->heap)) {
		const struct recorded_event *of =
			&intake->context.header->events.items[record->event];
		enum made_up_event kind = event_attr__made_up(&of->attr, of->name);

		if (kind == MADE_UP_HEAP_ALLOCATED)
			return follow_heap(intake, record, event);
		if (kind == MADE_UP_HEAP_FREED) {
			heap_ledger__follow(intake->heap, record);
			return NULL;
		}
	}
	if (unlikely(!period) &&
	    recorded_event__span_name(&intake->context.header->events.items[record->event])) {
		intake->context.profile->events.items[event].unpaired++;
		return NULL;
	}
	if (unlikely(intake->context.selection->slower_than) &&
	    !is_slow_enough(&intake->context, record))
		return NULL;
	/* A duration that cannot be placed in time counts whole, like any other sample. */
	if (intake->context.profile->events.items[event].metric->is_duration && period &&
	    period <= record->time && record->time <= INT64_MAX)
		return first_piece(intake, record, event);
	if (!selects(intake, record))
		return NULL;
	take_sample(intake, record, event);
	if (likely(intake->context.profile->events.items[event].metric != &branches_metric))
		return give_out(intake, record->time, record->time);
	intake->branches_left = record->sample.branch_count;
	return next_piece(intake);
}

/* As in perf, the first name that a thread is given also serves for its samples so far. */
static void name_earlier_samples(struct intake *intake, const struct record *record)
{
	const struct thread *thread = machine__thread(intake->context.machine, record->pid,
						      record->tid);
	const uint64_t *task = u64_map__find(&intake->tasks, thread->serial);

	if (task && !thread->named)
		intake->context.profile->tasks.items[*task].comm =
			profile__keep(intake->context.profile, record->comm.name);
}

/* Returns @record's sample, or the first piece of it; NULL if there is none to take. */
static const struct profile_sample *follow(struct intake *intake, const struct record *record)
{
	if (likely(record->kind == RECORD_SAMPLE))
		return follow_sample(intake, record);

	if (record->kind == RECORD_LOST && record->lost.tracking)
		intake->context.profile->lost_tracking += record->lost.count;
	else if (record->kind == RECORD_LOST && (!record->time || selects(intake, record)))
		intake->context.profile->lost_samples += record->lost.count;
	if (record->kind == RECORD_COMM)
		name_earlier_samples(intake, record);
	if (record->kind == RECORD_SWITCH) {
		intake->context.profile->has_switches = true;
		set_running(intake, record->tid, !record->context_switch.out);
	}
	if (record->kind == RECORD_EXIT && intake->context.profile->has_switches)
		set_running(intake, record->tid, false);
	if (intake->heap)
		heap_ledger__follow(intake->heap, record);
	machine__apply(intake->context.machine, record);
	return NULL;
}

static inline void add_to_batch(struct batch *batch, const struct profile_sample *sample)
{
	if (batch__add(batch, sample)) {
		batch__count(batch);
		batch__clear(batch);
	}
}

void intake__count(struct intake *intake, const struct record *record, struct batch *batch)
{
	for (const struct profile_sample *sample = follow(intake, record); sample;
	     sample = next_piece(intake))
		add_to_batch(batch, sample);
}

static struct error *index_spans(struct sample_context *context, const struct reader *reader)
{
	uint64_t least = context->selection->slower_than;
	bool wanted = least, has_spans = false;

	vec__for_each(attribute, &context->selection->attributes)
		wanted |= (*attribute)->needs_spans;
	vec__for_each(event, &context->header->events)
		has_spans |= recorded_event__span_name(event) != NULL;
	if (least && !has_spans)
		return error__new("--slower-than: " NO_SPANS_REMEDY);
	return wanted && has_spans ? span_index__build(&context->spans, reader, least) : NULL;
}

struct error *intake__read(struct intake *intake, struct reader *reader,
			   const struct profile_sample **sample)
{
	uint64_t rest = intake->context.record ? intake->rest_end - intake->rest_start : 0;

	if (unlikely(!intake->began_reading)) {
		intake->began_reading = true;
		learn_events(intake);
		TRY(index_spans(&intake->context, reader));
	}
	if (unlikely(rest && intake->quantum && rest / intake->quantum > MOST_PIECES))
		return error__new("one sample lasts for more than %d steps of time; "
				  "raise --time-quantum",
				  MOST_PIECES);
	for (*sample = rest || intake->branches_left ? next_piece(intake) : NULL; !*sample;) {
		const struct record *record;

		TRY(reader__next(reader, &record));
		if (!record) {
			learn_events(intake);
			*sample = next_of_heap(intake);
			break;
		}
		*sample = follow(intake, record);
	}
	return NULL;
}

/* A piped recording says this only at its end, and some never do. */
static void note_what_was_watched(const struct intake *intake)
{
	struct profile *profile = intake->context.profile;
	struct time_range all = header__watched_range(intake->context.header);

	if (!all.end)
		all = (struct time_range){ profile->first_time, profile->last_time };
	for (uint64_t start = all.start, end = all.end;
	     time_ranges__clip(&intake->times, &start, &end); start = end, end = all.end)
		profile->watched_time += end - start;
	profile->was_attached |= header__was_attached(intake->context.header);
}

struct error *profile__read(struct profile *profile, struct reader *reader,
			    const struct selection *selection)
{
	AUTO(intake) struct intake *intake = NULL;
	SCOPED(batch) struct batch batch = { .profile = profile };
	const struct profile_sample *sample = NULL;
	struct error *error;

	TRY(intake__new(profile, reader__header(reader), false, selection, &intake));
	while (!(error = intake__read(intake, reader, &sample)) && sample)
		add_to_batch(&batch, sample);
	batch__count(&batch); /* even after an error: the user may only have stopped the reading */
	note_what_was_watched(intake);
	return error;
}
