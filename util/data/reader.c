#include "util/data/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/features.h"
#include "util/data/joiner.h"
#include "util/data/layout.h"
#include "util/data/prologue.h"
#include "util/data/queue.h"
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

struct record_source {
	struct stream stream;
	const uint8_t *round_start, *last_round_start;
	uint64_t time; /* that it has got to */
	bool ended;
};

struct reader {
	char *name;
	bool is_standard_input;
	struct feedback *feedback;
	struct header header;
	struct file_prologue prologue;
	VEC(struct record_source) sources;
	uint64_t total_bytes;

	struct record_queue *queue;
	const struct queue_traffic *traffic;
	uint64_t next_release; /* in bytes of records, queued and popped */
	uint64_t queued_bytes;
	bool has_rounds;
	size_t round_size;
	bool drained, finished;

	struct joiner *joiner;
	bool joining;
	struct record record;

	uint64_t samples; /* counted apart from the rest, for speed */
	struct u64_map counts;
	struct error *first_damage;
	uint64_t damaged;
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

/* Queues up to @size bytes of records, and tells whether a round ended among them. */
static bool take_turn(struct reader *reader, struct record_source *source, size_t size)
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
	if (take_turn(reader, source, TURN_SIZE) ||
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

static struct error *add_source(struct reader *reader, const char *path)
{
	struct stream *stream = &vec__extend(&reader->sources, 1)->stream;

	TRY(input__open(&stream->input, path));
	stream->swapped = reader->sources.items[0].stream.swapped;
	if (stream->input.map)
		reader->total_bytes += stream->input.status.st_size;
	return NULL;
}

static struct error *add_thread_files(struct reader *reader, const char *directory)
{
	for (unsigned int number = 0;; number++) {
		AUTO_FREE char *path = mem__printf("%s/data.%u", directory, number);
		struct stat status;

		if (stat(path, &status))
			return errno == ENOENT ? NULL : error__system(errno, "%s", path);
		if (!S_ISREG(status.st_mode))
			return error__new("%s: not a regular file", path);
		TRY(add_source(reader, path));
	}
}

/* Ours name each binary after the records that need it, and only a finished file sums them up. */
static bool names_files_late(const struct reader *reader, const struct stream *stream)
{
	const char *version = reader->header.version;

	return reader->prologue.unfinished || (reader->prologue.pipe_mode && stream->input.map &&
					       version && text__starts_with(version, "profiler "));
}

static void look_ahead_for_files(struct reader *reader, struct stream *stream)
{
	struct scanner rest = { stream->input.next, stream->input.end - stream->input.next,
				stream->swapped, false };

	while (rest.left) {
		struct scanner peek = rest;
		uint32_t type = scanner__u32(&peek);

		scanner__u16(&peek);

		uint16_t size = scanner__u16(&peek);
		struct scanner record = scanner__part(&rest, size);

		if (!size)
			break;
		if (type == TYPE_BUILD_ID)
			header__follow(&reader->header, type, record);
		if (!record.overrun)
			input__release(&stream->input, record.next);
	}
	stream->input.resident = stream->input.map;
}

static struct error *open_sources(struct reader *reader, const char *path)
{
	struct stat status;
	bool is_directory = strcmp(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode);
	AUTO_FREE char *first = mem__printf(is_directory ? "%s/data" : "%s", path);
	struct error *error = add_source(reader, first);

	if (error && error__code(error) == ENOENT)
		return error__advise(error,
				     is_directory ?
					     "a directory must be from 'perf record --threads'" :
					     "make one with 'profiler record'");
	TRY(error);

	struct record_source *source = reader->sources.items;
	AUTO(error)
	struct error *refusal = file_prologue__read(&reader->prologue, &source->stream,
						    &reader->header);

	if (refusal)
		return error__new("%s %s", reader->name, error__message(refusal));
	if (source->stream.input.map)
		reader->header.written_ns = file__mtime_ns(&source->stream.input.status);
	/* A pipe's header is the records before the first of the kernel's. */
	while (reader->prologue.pipe_mode && !source->ended &&
	       record_queue__is_empty(reader->queue))
		take_turn(reader, source, 1);
	if (names_files_late(reader, &source->stream))
		look_ahead_for_files(reader, &source->stream);
	if (reader->prologue.is_directory && !is_directory)
		return error__new("%s is one part of a recording; give its directory", path);
	return is_directory ? add_thread_files(reader, path) : NULL;
}

struct error *reader__open(const char *path, struct feedback *feedback, struct reader **reader)
{
	AUTO(reader) struct reader *made = NEW(struct reader);

	made->name = mem__strdup(strcmp(path, "-") ? path : "standard input");
	made->is_standard_input = !strcmp(path, "-");
	made->feedback = feedback;
	made->queue = record_queue__new(&made->header);
	made->traffic = record_queue__traffic(made->queue);
	made->joiner = joiner__new(&made->header);
	TRY(open_sources(made, path));
	*reader = TAKE(made);
	return NULL;
}

struct error *reader__reopen(const struct reader *reader, struct reader **again)
{
	if (reader->is_standard_input || !reader->sources.items->stream.input.map)
		return error__new("this takes two readings of %s; save it to a file first",
				  reader->name);
	return reader__open(reader->name, NULL, again);
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	joiner__free(reader->joiner);
	record_queue__free(reader->queue);
	vec__for_each(source, &reader->sources)
		stream__deinit(&source->stream);
	vec__free(&reader->sources);
	u64_map__deinit(&reader->counts);
	error__free(reader->first_damage);
	header__deinit(&reader->header);
	free(reader->name);
	free(reader);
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
