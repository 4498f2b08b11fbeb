#include "util/profile/stack-reader.h"

#include "util/data/extras.h"
#include "util/profile/selection.h"

/* A dso's symbols are read while the rest of the recording is. */
static void note_dso(struct stack_reader *reader, struct dso *dso, uint32_t id)
{
	if (id >= reader->sampled_dsos.len)
		vec__extend(&reader->sampled_dsos, id + 1 - reader->sampled_dsos.len);
	reader->sampled_dsos.items[id] = true;
	dso__prefetch_symbols(dso);
}

static ALWAYS_INLINE void push_frame(struct stack_reader *reader, const struct thread *thread,
				     uint8_t cpumode, uint64_t address, bool is_return)
{
	const struct map *map = machine__find_map(reader->context->machine, thread, cpumode,
						  address - is_return);
	struct frame *frame = vec__add(&reader->frames);

	vec__push(&reader->addresses, address);
	if (!map) {
		*frame = (struct frame){ address, NO_HANDLE, cpumode, false };
		return;
	}

	uint32_t dso = dso__id(map->dso);

	*frame = (struct frame){ map__offset(map, address - is_return,
					     reader->context->record->time),
				 dso, cpumode, is_return };
	if (unlikely(dso >= reader->sampled_dsos.len || !reader->sampled_dsos.items[dso]))
		note_dso(reader, map->dso, dso);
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
static void push_callers(struct stack_reader *reader, const struct thread *thread,
			 const struct record *record, size_t most)
{
	struct callchain chain = machine__callchain(reader->context->machine, thread, record);
	uint8_t cpumode = record->cpumode;
	bool first = true, is_return = false;

	for (uint32_t i = 0; i < chain.length && reader->frames.len < most; i++) {
		uint64_t entry = chain.entries[i];

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			cpumode = cpumode_after(entry, cpumode);
			is_return = false;
			continue;
		}
		if (entry == CALLCHAIN_TRUNCATED && i + 1 == chain.length) {
			vec__push(&reader->frames, TRUNCATION);
			vec__push(&reader->addresses, entry);
		} else if (!first || (cpumode != record->cpumode && entry != record->sample.ip)) {
			push_frame(reader, thread, cpumode, entry, is_return);
		}
		first = false;
		is_return = true;
	}
}

/* A language's frames may replace the sampled address too, so they always need the whole chain. */
static NOINLINE void read_chain(struct stack_reader *reader, struct profile_sample *sample)
{
	const struct record *record = reader->context->record;
	const struct thread *thread = reader->context->thread;
	bool has_stacks = reader->context->profile->detail & PROFILE_STACKS;
	size_t most = has_stacks ? reader->context->selection->max_stack ?: SIZE_MAX : 1;
	struct extra edits = { 0 };

	if (record->sample.extra_words && !dsos__config(reader->language.dsos)->no_language_frames)
		edits = sample__extra(&record->sample, EXTRA_LANGUAGE);
	reader->frames.len = reader->addresses.len = 0;
	push_frame(reader, thread, record->cpumode, record->sample.ip, false);
	if (has_stacks || edits.size)
		push_callers(reader, thread, record, edits.size ? SIZE_MAX : most);
	sample->frames = reader->frames.items;
	sample->addresses = reader->addresses.items;
	sample->depth = reader->frames.len;
	if (likely(!edits.size))
		return;
	language_frames__apply(&reader->language, edits.words, edits.size / sizeof(uint64_t),
			       sample);
	sample->depth = MIN(sample->depth, most);
}

void stack_reader__read(struct stack_reader *reader, struct profile_sample *sample)
{
	const struct record *record = reader->context->record;

	if (reader->context->profile->detail & PROFILE_STACKS || record->sample.extra_words) {
		read_chain(reader, sample);
		return;
	}
	reader->frames.len = reader->addresses.len = 0;
	push_frame(reader, reader->context->thread, record->cpumode, record->sample.ip, false);
	sample->frames = reader->frames.items;
	sample->addresses = reader->addresses.items;
	sample->depth = 1;
}

struct frame stack_reader__read_branch(struct stack_reader *reader, struct profile_sample *sample)
{
	const struct sample_context *context = reader->context;
	const uint64_t ends[] = { context->branch->from, context->branch->to };

	reader->frames.len = reader->addresses.len = 0;
	array__for_each(address, ends) {
		uint8_t cpumode;

		sample_context__map_in_any_mode(context, *address, &cpumode);
		push_frame(reader, context->thread, cpumode, *address, false);
	}
	sample->frames = reader->frames.items;
	sample->addresses = reader->addresses.items;
	sample->depth = 1;
	return reader->frames.items[1];
}

void stack_reader__deinit(struct stack_reader *reader)
{
	vec__free(&reader->frames);
	vec__free(&reader->addresses);
	vec__free(&reader->sampled_dsos);
	language_frames__deinit(&reader->language);
}
