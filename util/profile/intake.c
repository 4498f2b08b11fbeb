#include "util/profile/intake.h"

#include "util/base/text.h"
#include "util/data/extras.h"
#include "util/event/name.h"
#include "util/event/trace-format.h"
#include "util/machine/machine.h"
#include "util/profile/language-frames.h"
#include "util/profile/time-range.h"

struct intake {
	struct profile *profile;
	const struct header *header;
	const struct selection *selection;
	struct time_ranges times;
	struct machine *machine;

	struct u32_vec events; /* the profile's event for each of the header's */
	struct u64_map tasks; /* by thread serial */
	uint32_t last_serial, last_task;
	struct u64_map running; /* by tid, whether it is on a CPU */
	uint64_t parallelism;

	struct profile_sample sample;
	VEC(struct frame) frames;
	struct u64_vec addresses;
	VEC(bool) sampled_dsos;
	struct language_frames language;

	struct trace_formats *trace_formats;
	bool tried_trace_formats;
	struct strbuf trace, printable_trace;
};

/* The first event of that name that this recording has not claimed yet. */
static uint32_t claim_event(struct intake *intake, const struct recorded_event *recorded)
{
	struct profile *profile = intake->profile;
	const char *name = profile__keep(profile, recorded->name);

	for (uint32_t i = 0; i < profile->events.len; i++) {
		bool claimed = false;

		if (profile->events.items[i].name != name)
			continue;
		vec__for_each(event, &intake->events)
			claimed |= *event == i;
		if (!claimed)
			return i;
	}
	vec__push(&profile->events, (struct profile_event){ .name = name, .attr = recorded->attr });
	return profile->events.len - 1;
}

static void learn_events(struct intake *intake)
{
	struct profile *profile = intake->profile;

	while (intake->events.len < intake->header->events.len) {
		const struct recorded_event *event =
			&intake->header->events.items[intake->events.len];

		vec__push(&intake->events, claim_event(intake, event));
		profile->events.items[*vec__last(&intake->events)].has_stacks |=
			profile->detail & PROFILE_STACKS && event_attr__has_stacks(&event->attr);
	}
}

struct error *intake__new(struct profile *profile, const struct header *header, bool live,
			  const struct selection *selection, struct intake **intake)
{
	AUTO(intake) struct intake *made = NEW(struct intake);

	made->profile = profile;
	made->header = header;
	made->selection = selection;
	made->machine = machine__new(profile->dsos, live ? NULL : header);
	made->language = (struct language_frames){ profile->dsos, .table = &header->functions };
	if (selection->time)
		TRY(error__wrap(time_ranges__parse(&made->times, selection->time, header),
				"--time"));
	*intake = TAKE(made);
	return NULL;
}

void intake__free(struct intake *intake)
{
	if (!intake)
		return;
	machine__free(intake->machine);
	vec__free(&intake->times);
	vec__free(&intake->events);
	u64_map__deinit(&intake->tasks);
	u64_map__deinit(&intake->running);
	vec__free(&intake->frames);
	vec__free(&intake->addresses);
	vec__free(&intake->sampled_dsos);
	language_frames__deinit(&intake->language);
	trace_formats__free(intake->trace_formats);
	strbuf__deinit(&intake->trace);
	strbuf__deinit(&intake->printable_trace);
	free(intake);
}

void intake__redirect(struct intake *intake, struct profile *profile)
{
	intake->profile = profile;
	intake->last_serial = 0;
	u64_map__deinit(&intake->tasks);
}

/* A thread's first and last switches may go unrecorded, so its samples and exit count too. */
static void set_running(struct intake *intake, uint32_t tid, bool running)
{
	if (!tid)
		return;

	uint64_t *was_running = u64_map__at(&intake->running, tid);

	intake->parallelism += running - *was_running;
	*was_running = running;
}

static struct weight weigh(struct intake *intake, const struct record *record)
{
	uint64_t period = record->sample.period;

	if (likely(!intake->running.entries.len))
		return (struct weight){ 1, period, period };

	const uint64_t *running = u64_map__find(&intake->running, record->tid);

	if (!running)
		set_running(intake, record->tid, true);
	return (struct weight){ 1, period, period / MAX(intake->parallelism, 1) };
}

static uint32_t task_of(struct intake *intake, const struct thread *thread)
{
	if (likely(thread->serial == intake->last_serial))
		return intake->last_task;
	if (!u64_map__find(&intake->tasks, thread->serial))
		*u64_map__at(&intake->tasks, thread->serial) =
			profile__task(intake->profile, thread->pid, thread->tid, thread->comm);
	intake->last_serial = thread->serial;
	return intake->last_task = *u64_map__find(&intake->tasks, thread->serial);
}

/* A dso's symbols are read while the rest of the recording is. */
static void note_dso(struct intake *intake, struct dso *dso, uint32_t id)
{
	if (id >= intake->sampled_dsos.len)
		vec__extend(&intake->sampled_dsos, id + 1 - intake->sampled_dsos.len);
	intake->sampled_dsos.items[id] = true;
	dso__prefetch_symbols(dso);
}

static ALWAYS_INLINE void push_frame(struct intake *intake, const struct thread *thread,
				     uint8_t cpumode, uint64_t address, bool is_return)
{
	const struct map *map = machine__find_map(intake->machine, thread, cpumode,
						  address - is_return);
	struct frame *frame = vec__add(&intake->frames);

	vec__push(&intake->addresses, address);
	if (!map) {
		*frame = (struct frame){ address, NO_HANDLE, cpumode, false };
		return;
	}

	uint32_t dso = dso__id(map->dso);

	*frame = (struct frame){ map__offset(map, address - is_return, intake->sample.record->time),
				 dso, cpumode, is_return };
	if (unlikely(dso >= intake->sampled_dsos.len || !intake->sampled_dsos.items[dso]))
		note_dso(intake, map->dso, dso);
}

static uint8_t cpumode_after(uint64_t marker, uint8_t before)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return before;
	}
}

/*
 * The sampled address is already on the stack. It stands in for the chain's first entry, which on
 * precise events lies a few instructions later.
 */
static void push_callers(struct intake *intake, const struct thread *thread,
			 const struct record *record, size_t most)
{
	struct callchain chain = machine__callchain(intake->machine, thread, record);
	uint8_t cpumode = record->cpumode;
	bool first = true, is_return = false;

	for (uint32_t i = 0; i < chain.length && intake->frames.len < most; i++) {
		uint64_t entry = chain.entries[i];

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			cpumode = cpumode_after(entry, cpumode);
			is_return = false;
			continue;
		}
		if (entry == CALLCHAIN_TRUNCATED && i + 1 == chain.length) {
			vec__push(&intake->frames, TRUNCATION);
			vec__push(&intake->addresses, entry);
		} else if (!first || (cpumode != record->cpumode && entry != record->sample.ip)) {
			push_frame(intake, thread, cpumode, entry, is_return);
		}
		first = false;
		is_return = true;
	}
}

/* A language's frames may replace the sampled address too, so they always need the whole chain. */
static void take_stack(struct intake *intake, const struct thread *thread,
		       const struct record *record)
{
	struct profile_sample *sample = &intake->sample;
	bool has_stacks = intake->profile->detail & PROFILE_STACKS;
	size_t most = has_stacks ? intake->selection->max_stack ?: SIZE_MAX : 1;
	struct extra edits = { 0 };

	if (record->sample.extra_words && !dsos__config(intake->language.dsos)->no_language_frames)
		edits = sample__extra(&record->sample, EXTRA_LANGUAGE);
	intake->frames.len = intake->addresses.len = 0;
	push_frame(intake, thread, record->cpumode, record->sample.ip, false);
	if (has_stacks || edits.size)
		push_callers(intake, thread, record, edits.size ? SIZE_MAX : most);
	sample->frames = intake->frames.items;
	sample->addresses = intake->addresses.items;
	sample->depth = intake->frames.len;
	if (likely(!edits.size))
		return;
	language_frames__apply(&intake->language, edits.words, edits.size / sizeof(uint64_t),
			       sample);
	sample->depth = MIN(sample->depth, most);
}

static const char *find_kernel_function(void *context, uint64_t *address)
{
	struct intake *intake = context;
	const struct record *record = intake->sample.record;
	const struct thread *thread = machine__thread(intake->machine, record->pid, record->tid);
	const struct map *map = machine__find_map(intake->machine, thread, PERF_RECORD_MISC_KERNEL,
						  *address);

	if (!map)
		return NULL;

	uint64_t in_dso = dso__address(map->dso, map__offset(map, *address, record->time));
	const struct symbol *symbol = dso__find_symbol(map->dso, in_dso);

	if (!symbol)
		return NULL;
	*address -= in_dso - symbol->start;
	return symbol->name;
}

static void load_trace_formats(struct intake *intake)
{
	const struct header *header = intake->header;
	struct error *error = trace_formats__new(header->tracing_data, header->tracing_data_size,
						 &intake->trace_formats);

	intake->tried_trace_formats = true;
	if (error)
		feedback__warn_of(intake->profile->feedback,
				  error__wrap(error, "cannot decode tracepoints"));
	else
		trace_formats__set_finder(intake->trace_formats, find_kernel_function, intake);
}

static const char *decode_trace(struct intake *intake, const struct record *record)
{
	const struct perf_event_attr *attr = &intake->header->events.items[record->event].attr;

	if (attr->type != PERF_TYPE_TRACEPOINT || !record->sample.raw)
		return NULL;
	if (!intake->tried_trace_formats)
		load_trace_formats(intake);
	if (!intake->trace_formats)
		return NULL;
	strbuf__clear(&intake->trace);
	trace_formats__print(intake->trace_formats, attr->config, record->sample.raw,
			     record->sample.raw_size, &intake->trace);
	return text__printable(&intake->printable_trace, strbuf__text(&intake->trace));
}

static bool selects(const struct intake *intake, const struct record *record)
{
	const struct u32_vec *cpus = &intake->selection->cpus;
	bool on_cpu = !cpus->len;

	vec__for_each(cpu, cpus)
		on_cpu |= *cpu == record->cpu;
	return on_cpu && time_ranges__hold(&intake->times, record->time);
}

static const struct profile_sample *take_sample(struct intake *intake, const struct record *record)
{
	const struct thread *thread = machine__thread(intake->machine, record->pid, record->tid);
	struct profile_sample *sample = &intake->sample;
	struct profile *profile = intake->profile;

	if (unlikely(record->event >= intake->events.len))
		learn_events(intake);
	sample->record = record;
	sample->event = intake->events.items[record->event];
	sample->task = task_of(intake, thread);
	sample->weight = weigh(intake, record);

	take_stack(intake, thread, record);
	sample->trace = profile->detail & PROFILE_TRACES ? decode_trace(intake, record) : NULL;
	return sample;
}

/* As in perf, the first name that a thread is given also serves for its samples so far. */
static void name_earlier_samples(struct intake *intake, const struct record *record)
{
	const struct thread *thread = machine__thread(intake->machine, record->pid, record->tid);
	const uint64_t *task = u64_map__find(&intake->tasks, thread->serial);

	if (task && !thread->named)
		intake->profile->tasks.items[*task].comm = profile__keep(intake->profile,
									 record->comm.name);
}

const struct profile_sample *intake__follow(struct intake *intake, const struct record *record)
{
	if (likely(record->kind == RECORD_SAMPLE))
		return selects(intake, record) ? take_sample(intake, record) : NULL;

	if (record->kind == RECORD_LOST && record->lost.tracking)
		intake->profile->lost_tracking += record->lost.count;
	else if (record->kind == RECORD_LOST && (!record->time || selects(intake, record)))
		intake->profile->lost_samples += record->lost.count;
	if (record->kind == RECORD_COMM)
		name_earlier_samples(intake, record);
	if (record->kind == RECORD_SWITCH) {
		intake->profile->has_switches = true;
		set_running(intake, record->tid, !record->context_switch.out);
	}
	if (record->kind == RECORD_EXIT && intake->profile->has_switches)
		set_running(intake, record->tid, false);
	machine__apply(intake->machine, record);
	return NULL;
}

struct error *intake__read(struct intake *intake, struct reader *reader,
			   const struct profile_sample **sample)
{
	for (*sample = NULL; !*sample;) {
		const struct record *record;

		TRY(reader__next(reader, &record));
		if (!record) {
			learn_events(intake);
			break;
		}
		*sample = intake__follow(intake, record);
	}
	return NULL;
}

struct error *profile__read(struct profile *profile, struct reader *reader,
			    const struct selection *selection)
{
	AUTO(intake) struct intake *intake = NULL;
	SCOPED(batch) struct batch batch = { .profile = profile };
	const struct profile_sample *sample;
	struct error *error;

	TRY(intake__new(profile, reader__header(reader), false, selection, &intake));
	while (!(error = intake__read(intake, reader, &sample)) && sample) {
		if (batch__add(&batch, sample)) {
			batch__count(&batch);
			batch__clear(&batch);
		}
	}
	batch__count(&batch); /* even after an error: the user may only have stopped the reading */
	return error;
}
