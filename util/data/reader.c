#include "util/data/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "util/data/features.h"
#include "util/data/layout.h"
#include "util/data/reader-state.h"
#include "util/data/swap.h"

enum {
	/* Without marks between its rounds, a recording is taken to be in order within this. */
	LONGEST_UNMARKED_ROUND = 96 << 20,
	/* Past this, waiting records are given out although older ones may still come. */
	LARGEST_QUEUE = 512 << 20,
	LARGEST_TRACING_DATA = 256 << 20,
	RELEASE_STEP = 8 << 20,
	LARGEST_WINDOW = 24 << 20,
	/* The files of a directory take turns, so that none gets far ahead. */
	TURN_SIZE = 1 << 18,
};

static void note_damage(struct reader *reader, struct error *error)
{
	reader->first_damage = error__first(reader->first_damage, error);
	reader->damaged++;
}

static inline void enqueue(struct reader *reader, const struct stream *stream,
			   const struct framed_record *record)
{
	if (likely(record->lasting && !stream->swapped &&
		   !((uintptr_t)record->bytes % sizeof(uint64_t)))) {
		record_queue__add_in_place(reader->queue, (const void *)record->bytes);
		return;
	}

	struct perf_event_header *copy = record_queue__reserve(reader->queue, record->header.size);

	memcpy(copy, record->bytes, record->header.size);
	*copy = record->header;
	if (stream->swapped)
		record_bytes__swap(copy, &reader->header);
	record_queue__commit(reader->queue);
}

static void end_round(struct reader *reader)
{
	record_queue__end_round(reader->queue);
	reader->round_size = 0;
	vec__for_each(source, &reader->sources) {
		source->last_round_start = source->round_start;
		source->round_start = source->stream.input.next;
	}
}

/* Two types of record are followed by data that their size does not count. */
static bool follow_payload(struct reader *reader, struct stream *stream, uint32_t type,
			   struct scanner body)
{
	struct input *input = &stream->input;

	scanner__take(&body, sizeof(struct perf_event_header));
	if (stream->inflating)
		return false;
	if (type == TYPE_AUXTRACE)
		return input__skip(input, scanner__u64(&body)) || stream__cut_short(stream);

	uint32_t size = scanner__u32(&body);

	if (size > LARGEST_TRACING_DATA || !input__want(input, size))
		return stream__cut_short(stream);
	input->next += size;
	return feature__read(FEATURE_TRACING_DATA, &reader->header,
			     (struct scanner){ input->next - size, size, stream->swapped, false });
}

static void follow_tool_record(struct reader *reader, struct stream *stream,
			       const struct framed_record *record)
{
	struct scanner body = { record->bytes, record->header.size, stream->swapped, false };
	uint32_t type = record->header.type;
	bool sound = true;

	if (type == TYPE_AUXTRACE || type == TYPE_TRACING_DATA)
		sound = follow_payload(reader, stream, type, body) || stream->trouble;
	else if (type != TYPE_ATTR || reader->prologue.pipe_mode)
		sound = header__follow(&reader->header, type, body);
	if (!sound)
		note_damage(reader, error__new("a %s record is shorter than its fields",
					       record__type_name(type)));
}

bool reader__take_turn(struct reader *reader, struct record_source *source, size_t size)
{
	struct framed_record record;

	for (size_t taken = 0; taken < size; taken += record.header.size) {
		if (unlikely(!stream__next(&source->stream, &record))) {
			source->ended = true;
			return false;
		}
		if (likely(record.header.type == PERF_RECORD_SAMPLE))
			reader->samples++;
		else
			++*u64_map__at(&reader->counts, record.header.type);
		reader->round_size += record.header.size;
		reader->queued_bytes += record.header.size;

		if (likely(record.header.type < TYPE_FIRST_OF_TOOLS && reader->header.events.len))
			enqueue(reader, &source->stream, &record);
		else if (record.header.type < TYPE_FIRST_OF_TOOLS)
			note_damage(reader, error__new("a record comes before any event"));
		else if (record.header.type == TYPE_FINISHED_ROUND && reader->sources.len == 1)
			return reader->has_rounds = true;
		else
			follow_tool_record(reader, &source->stream, &record);
		if (unlikely(source->stream.trouble)) {
			source->ended = true;
			return false;
		}
	}
	return false;
}

static struct record_source *furthest_behind(struct reader *reader)
{
	struct record_source *found = NULL;

	vec__for_each(source, &reader->sources)
		if (!source->ended && (!found || source->time < found->time))
			found = source;
	return found;
}

uint64_t reader__size(const struct reader *reader)
{
	return reader->total_bytes;
}

uint64_t reader__position(const struct reader *reader)
{
	uint64_t done = 0;

	vec__for_each(source, &reader->sources)
		if (source->stream.input.map)
			done += source->stream.input.next - source->stream.input.map;
	return done;
}

/*
 * Keeps few of the file's pages in our memory. Those of the last two rounds are still to be read
 * again, so they go only if the rounds are long.
 */
static NOINLINE void release_pages(struct reader *reader)
{
	reader->next_release = reader->queued_bytes + reader->traffic->popped_bytes + RELEASE_STEP;
	vec__for_each(source, &reader->sources) {
		struct input *input = &source->stream.input;

		input__release(input, source->last_round_start ?: input->map);
		if (input->map && input->next - input->resident > LARGEST_WINDOW)
			input__evict(input, input->next);
	}
}

/* Reads on until more records may be given out. */
static struct error *advance(struct reader *reader)
{
	struct record_source *source = furthest_behind(reader);

	if (!feedback__progress(reader->feedback, "Reading", reader__position(reader),
				reader->total_bytes))
		return error__system(ECANCELED, "%s", reader->name);
	if (!source) {
		reader->drained = true;
		record_queue__release(reader->queue, UINT64_MAX);
		return NULL;
	}
	record_queue__release(reader->queue, 0);
	if (reader__take_turn(reader, source, TURN_SIZE) ||
	    (!reader->has_rounds && reader->round_size > LONGEST_UNMARKED_ROUND))
		end_round(reader);
	else if (record_queue__footprint(reader->queue) > LARGEST_QUEUE)
		record_queue__release(reader->queue, UINT64_MAX);
	source->time = record_queue__latest(reader->queue);
	if (source->stream.input.read_error)
		return error__system(source->stream.input.read_error, "%s", reader->name);
	return NULL;
}

static void finish(struct reader *reader)
{
	const char *trouble = reader->prologue.trouble;

	reader->finished = true;
	feedback__progress_done(reader->feedback);
	if (reader->samples)
		*u64_map__at(&reader->counts, PERF_RECORD_SAMPLE) = reader->samples;
	vec__for_each(source, &reader->sources) {
		trouble = trouble ?: source->stream.trouble;
		input__evict(&source->stream.input, source->stream.input.next);
	}
	if (trouble)
		feedback__warn(reader->feedback, "%s %s; every whole record before that was read",
			       reader->name, trouble);
	if (reader->prologue.has_damaged_feature)
		feedback__warn(reader->feedback, "%s: skipped a damaged feature section",
			       reader->name);
	if (reader->damaged)
		feedback__warn(reader->feedback, "%s: skipped %" PRIu64 " damaged record%s: %s",
			       reader->name, reader->damaged, reader->damaged == 1 ? "" : "s",
			       error__message(reader->first_damage));
	joiner__flush(reader->joiner);
	reader->joining = true;
}

/* A file that was cut short or replaced under us would otherwise pass for a damaged one. */
static bool was_overwritten(const struct reader *reader)
{
	vec__for_each(source, &reader->sources)
		if (source->stream.trouble && input__was_overwritten(&source->stream.input))
			return true;
	return record_queue__is_spoilt(reader->queue);
}

struct error *reader__next(struct reader *reader, const struct record **record)
{
	for (;;) {
		if (unlikely(reader->joining) && (*record = joiner__next(reader->joiner)))
			return NULL;
		reader->joining = false;
		if (unlikely(reader->queued_bytes + reader->traffic->popped_bytes >
			     reader->next_release))
			release_pages(reader);

		const struct perf_event_header *bytes = record_queue__pop(reader->queue);

		if (likely(bytes)) {
			struct error *damage = record__parse(&reader->record, &reader->header,
							     bytes);

			*record = &reader->record;
			if (unlikely(damage)) {
				note_damage(reader, damage);
			} else if (unlikely(joiner__wants(*record))) {
				joiner__put(reader->joiner, *record);
				reader->joining = true;
			} else {
				reader->record.is_lasting = reader->traffic->last_was_in_place;
				return NULL;
			}
		} else if (was_overwritten(reader)) {
			return error__new("%s was overwritten while it was being read",
					  reader->name);
		} else if (!reader->drained) {
			TRY(advance(reader));
		} else if (!reader->finished) {
			finish(reader);
		} else {
			*record = NULL;
			return NULL;
		}
	}
}

const struct header *reader__header(const struct reader *reader)
{
	return &reader->header;
}

struct record_span *reader__ready(struct reader *reader)
{
	return record_queue__ready(reader->queue);
}

void reader__loosen(struct reader *reader, bool is_loose)
{
	record_queue__loosen(reader->queue, is_loose);
}

const struct u64_map *reader__record_counts(const struct reader *reader)
{
	return &reader->counts;
}
