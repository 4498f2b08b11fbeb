/* Finds a recording's files, and reads what they say before their first records. */
#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/features.h"
#include "util/data/reader-state.h"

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
		reader__take_turn(reader, source, 1);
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
