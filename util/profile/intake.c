#include "util/profile/intake.h"

#include "util/base/text.h"
#include "util/profile/events.h"
#include "util/profile/intake-state.h"
#include "util/profile/watched.h"

enum { MOST_PIECES = 1000000 }; /* into which the steps of time may cut one duration */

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

static enum treatment treatment_of(const struct intake *intake, const struct recorded_event *event,
				   const struct metric *metric, bool has_attributes)
{
	const struct selection *selection = intake->context.selection;
	enum made_up_event made_up = event_attr__made_up(&event->attr, event->name);

	if (is_unwanted(selection, event))
		return TAKE_NONE;
	if (made_up == MADE_UP_HEAP_ALLOCATED)
		return TAKE_ALLOCATIONS;
	if (made_up == MADE_UP_HEAP_FREED)
		return TAKE_FREES;
	if (metric->is_duration)
		return recorded_event__span_name(event) ? TAKE_SPANS : TAKE_DURATIONS;
	if (metric == &branches_metric)
		return TAKE_BRANCHES;
	if (has_attributes || selection->time || selection->cpus.len || selection->slower_than ||
	    metric == &weights_metric || event_attr__has_branches(&event->attr))
		return TAKE_INSTANTS;
	return TAKE_PLAINLY;
}

static bool tells_only_branches_apart(const struct profile *profile,
				      const struct attribute_list *attributes)
{
	vec__for_each(attribute, attributes)
		if ((*attribute)->sample_type != PERF_SAMPLE_BRANCH_STACK)
			return false;
	return !(profile->detail & (PROFILE_TIMES | PROFILE_SAMPLES));
}

static void learn_events(struct intake *intake)
{
	const struct header *header = intake->context.header;

	while (intake->events.len < header->events.len) {
		const struct recorded_event *event = &header->events.items[intake->events.len];
		struct profile *profile = intake->context.profile;
		uint32_t handle = profile__join_event(profile, header, event,
						      intake->context.selection->counted,
						      &intake->events);
		struct taken_event taken = { .attributes = attributes_to_read(&intake->context,
									      event) };

		taken.chain_limit = machine__chain_limit(intake->context.machine,
							 intake->events.len);
		taken.layout = plain_layout__of(&event->attr);
		taken.treatment = treatment_of(intake, event, profile->events.items[handle].metric,
					       taken.attributes.len);
		taken.counts_repeats = taken.treatment == TAKE_BRANCHES &&
				       tells_only_branches_apart(profile, &taken.attributes);
		vec__push(&intake->events, handle);
		vec__push(&intake->taken, taken);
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
	made->context.kernel_maps = machine__kernel_maps(made->context.machine);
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
	vec__for_each(taken, &intake->taken)
		vec__free(&taken->attributes);
	vec__free(&intake->taken);
	vec__free(&intake->events);
	u64_map__deinit(&intake->tasks);
	u64_map__deinit(&intake->running);
	stack_reader__deinit(&intake->stacks);
	heap_ledger__free(intake->heap);
	vec__free(&intake->values);
	free(intake->cached_values);
	free(intake->repeats);
	free(intake);
}

void intake__redirect(struct intake *intake, struct profile *profile)
{
	intake->context.profile = profile;
	free(TAKE(intake->cached_values));
	intake->last_serial = 0;
	u64_map__deinit(&intake->tasks);
}

void intake__listen(struct intake *intake, record_listener *listener, void *context)
{
	intake->listener = listener;
	intake->listener_context = context;
}

static void tell_listener(struct intake *intake, const struct record *record)
{
	learn_events(intake);
	intake->listener(intake->listener_context, record,
			 machine__thread(intake->context.machine, record->pid, record->tid)->comm);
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

static void follow_other(struct intake *intake, const struct record *record)
{
	if (record->kind == RECORD_LOST && record->lost.tracking)
		intake->context.profile->lost_tracking += record->lost.count;
	else if (record->kind == RECORD_LOST && (!record->time || intake__selects(intake, record)))
		intake->context.profile->lost_samples += record->lost.count;
	intake->kernel_changes += record->kind == RECORD_KSYMBOL ||
				  (record->kind == RECORD_MAPPING &&
				   record->cpumode != PERF_RECORD_MISC_USER);
	if (record->kind == RECORD_COMM)
		name_earlier_samples(intake, record);
	if (record->kind == RECORD_SWITCH) {
		intake->context.profile->has_switches = true;
		intake__set_running(intake, record->tid, !record->context_switch.out);
	}
	if (record->kind == RECORD_EXIT && intake->context.profile->has_switches)
		intake__set_running(intake, record->tid, false);
	if (intake->heap)
		heap_ledger__follow(intake->heap, record);
	if (intake->listener && record->kind == RECORD_EXIT)
		tell_listener(intake, record);
	machine__apply(intake->context.machine, record);
	intake->context.thread = NULL;
	if (intake->listener && record->kind != RECORD_EXIT)
		tell_listener(intake, record);
}

/* Returns @record's sample, or the first piece of it; NULL if there is none to take. */
static inline const struct profile_sample *follow(struct intake *intake,
						  const struct record *record)
{
	if (unlikely(record->kind != RECORD_SAMPLE)) {
		follow_other(intake, record);
		return NULL;
	}
	if (unlikely(record->event >= intake->events.len))
		learn_events(intake);
	return intake__take(intake, record);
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
	     sample = intake__next_piece(intake))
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

static struct error *read_piece(struct intake *intake, const struct profile_sample **sample)
{
	if (intake->quantum &&
	    (intake->rest_end - intake->rest_start) / intake->quantum > MOST_PIECES)
		return error__new("one sample lasts for more than %d steps of time; "
				  "raise --time-quantum",
				  MOST_PIECES);
	*sample = intake__next_piece(intake);
	return NULL;
}

static ALWAYS_INLINE struct error *read_sample(struct intake *intake, struct reader *reader,
					       const struct profile_sample **sample)
{
	*sample = NULL;
	if (unlikely(intake->rest_start != intake->rest_end || intake->branches_left))
		TRY(read_piece(intake, sample));
	while (!*sample) {
		const struct record *record;

		TRY(reader__next(reader, &record));
		if (!record) {
			learn_events(intake);
			*sample = intake__next_of_heap(intake) ?: intake__next_repeats(intake);
			break;
		}
		*sample = follow(intake, record);
	}
	return NULL;
}

static struct error *begin_reading(struct intake *intake, const struct reader *reader)
{
	intake->began_reading = true;
	learn_events(intake);
	return index_spans(&intake->context, reader);
}

struct error *intake__read(struct intake *intake, struct reader *reader,
			   const struct profile_sample **sample)
{
	if (unlikely(!intake->began_reading))
		TRY(begin_reading(intake, reader));
	return read_sample(intake, reader, sample);
}

/* Whether it matters which of two samples comes first. A read count is worth what it has risen. */
static bool needs_order(const struct intake *intake)
{
	vec__for_each(event, &intake->context.header->events)
		if (event->attr.sample_type & PERF_SAMPLE_READ)
			return true;
	return intake->context.profile->detail & (PROFILE_TIMES | PROFILE_SAMPLES) || intake->heap;
}

/* Takes the samples that follow the last one and are just like it. Returns whether that is enough.
 */
static inline bool take_alike(struct intake *intake, struct deferred *deferred,
			      struct record_span *ready)
{
	const struct sample_context *context = &intake->context;
	const struct taken_event *taken = &intake->taken.items[context->record->event];

	return ready->next != ready->end && taken->treatment == TAKE_PLAINLY &&
	       taken->layout.is_plain && !context->profile->has_switches &&
	       !(context->profile->detail & PROFILE_SAMPLES) &&
	       deferred__add_alike(deferred, context, &taken->layout, taken->chain_limit, ready);
}

struct error *intake__fill(struct intake *intake, struct reader *reader, struct batch *batch,
			   struct deferred *deferred, bool *ended)
{
	struct record_span *ready = reader__ready(reader);

	if (!intake->began_reading)
		TRY(begin_reading(intake, reader));
	reader__loosen(reader, !needs_order(intake));
	intake->defers_stacks = deferred;
	for (bool is_full = false; !is_full;) {
		const struct profile_sample *sample;

		TRY(read_sample(intake, reader, &sample));
		if (!sample) {
			*ended = true;
			break;
		}
		is_full = batch__add(batch, sample);
		if (!sample->depth)
			is_full = deferred__add(deferred, &intake->context) || is_full ||
				  take_alike(intake, deferred, ready);
	}
	return NULL;
}

/* A piped recording says what it watched only at its end, and some never do. */
void intake__finish(const struct intake *intake)
{
	struct profile *profile = intake->context.profile;
	struct time_range all = header__watched_range(intake->context.header);

	if (!all.end)
		all = (struct time_range){ profile->first_time, profile->last_time };
	for (uint64_t start = all.start, end = all.end;
	     time_ranges__clip(&intake->times, &start, &end); start = end, end = all.end)
		profile->watched_time += header__time_watched(intake->context.header, start, end);
	profile->was_attached |= header__was_attached(intake->context.header);
}
