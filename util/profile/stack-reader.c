#include "util/profile/stack-reader.h"

#include "util/data/extras.h"
#include "util/profile/selection.h"

struct frame sampled_dsos__frame(struct sampled_dsos *sampled, const struct map *map,
				 struct chain_link link, uint64_t time)
{
	if (link.is_truncation)
		return TRUNCATION;
	if (!map)
		return (struct frame){ link.address, NO_HANDLE, link.cpumode, false };

	uint32_t dso = dso__id(map->dso);

	if (unlikely(dso >= sampled->len))
		vec__extend(sampled, dso + 1 - sampled->len);
	if (unlikely(!sampled->items[dso]))
		dso__prefetch_symbols(map->dso);
	sampled->items[dso] = true;
	return (struct frame){ map__offset(map, link.address - link.is_return, time), dso,
			       link.cpumode, link.is_return };
}

static inline void push_frame(void *argument, struct chain_link link)
{
	struct stack_reader *reader = argument;
	const struct sample_context *context = reader->context;
	const struct map *map = machine__find_map(context->machine, context->thread, link.cpumode,
						  link.address - link.is_return);

	vec__push(&reader->frames,
		  sampled_dsos__frame(&reader->sampled_dsos, map, link, context->record->time));
	vec__push(&reader->addresses, link.address);
}

/* A language's frames may replace the sampled address too, so they always need the whole chain. */
void stack_reader__read(struct stack_reader *reader, struct profile_sample *sample)
{
	const struct sample_context *context = reader->context;
	const struct record *record = context->record;
	size_t most = selection__most_frames(context->selection, context->profile);
	struct callchain chain = { 0 };
	struct extra edits = { 0 };

	if (record->sample.extra_words && !dsos__config(reader->language.dsos)->no_language_frames)
		edits = sample__extra(&record->sample, EXTRA_LANGUAGE);
	if (most > 1 || edits.size)
		chain = machine__callchain(context->machine, context->thread, record);
	reader->frames.len = reader->addresses.len = 0;
	chain__visit((struct chain_link){ record->sample.ip, .cpumode = record->cpumode }, chain,
		     edits.size ? SIZE_MAX : most, push_frame, reader);
	sample->frames = reader->frames.items;
	sample->addresses = reader->addresses.items;
	sample->depth = reader->frames.len;
	if (likely(!edits.size))
		return;
	language_frames__apply(&reader->language, edits.words, edits.size / sizeof(uint64_t),
			       sample);
	sample->depth = MIN(sample->depth, most);
}

struct frame stack_reader__read_branch(struct stack_reader *reader, struct profile_sample *sample)
{
	const struct sample_context *context = reader->context;
	const uint64_t ends[] = { context->branch->from, context->branch->to };

	reader->frames.len = reader->addresses.len = 0;
	array__for_each(address, ends) {
		uint8_t cpumode;

		sample_context__map_in_any_mode(context, *address, &cpumode);
		push_frame(reader, (struct chain_link){ *address, .cpumode = cpumode });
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
