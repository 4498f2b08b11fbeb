#include "util/data/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <zstd.h>

#include "util/base/file.h"
#include "util/data/extras.h"
#include "util/data/features.h"
#include "util/data/file-list.h"
#include "util/data/format.h"
#include "util/data/layout.h"
#include "util/data/prologue-writer.h"

enum {
	FLUSH_SIZE = 1 << 20,
	/* This much always compresses into one record. */
	COMPRESSION_CHUNK = 60000,
};

struct writer {
	char *path;
	struct header *header;
	struct staged_file staged; /* holds the temporary name, until the file is published */
	int fd;
	bool pipe_mode;
	struct file_header layout;
	uint64_t written, uncompressed;
	bool round_is_empty;
	VEC(bool) is_defined; /* in this file, for each of the header's functions */

	struct strbuf output;
	ZSTD_CCtx *zstd;
	struct strbuf to_compress;
	union record_buffer scratch;
};

static struct error *write_layout(struct writer *writer)
{
	if (pwrite(writer->fd, &writer->layout, sizeof(writer->layout), 0) < 0)
		return error__system(errno, "cannot write %s", writer->path);
	return NULL;
}

static struct error *write_output(struct writer *writer)
{
	struct strbuf *output = &writer->output;
	struct error *error = file__write_all(writer->fd, writer->path, output->items, output->len);

	writer->written += output->len;
	strbuf__clear(output);
	return error;
}

/*
 * The header follows each write, so that the file is always one that can be read. After a failed
 * write it counts the part that fitted.
 */
static struct error *flush(struct writer *writer)
{
	struct error *error = write_output(writer);

	if (writer->pipe_mode)
		return error;
	if (error)
		writer->written = lseek(writer->fd, 0, SEEK_CUR);
	writer->layout.data.size = writer->written -
				   MIN(writer->written, writer->layout.data.offset);
	return error__first(error, write_layout(writer));
}

static struct error *compress_pending(struct writer *writer)
{
	struct strbuf *pending = &writer->to_compress;
	struct perf_event_header *record = &writer->scratch.header;

	for (size_t at = 0; at < pending->len; at += COMPRESSION_CHUNK) {
		ZSTD_inBuffer in = { pending->items + at, MIN(pending->len - at, COMPRESSION_CHUNK),
				     0 };
		ZSTD_outBuffer out = { record, UINT16_MAX, sizeof(*record) };
		size_t outcome = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);

		if (outcome)
			return error__new("cannot compress %s: %s", writer->path,
					  ZSTD_getErrorName(outcome));
		*record = (struct perf_event_header){ .type = TYPE_COMPRESSED, .size = out.pos };
		strbuf__add(&writer->output, record, out.pos);
	}
	strbuf__clear(pending);
	return NULL;
}

static struct error *open_output(struct writer *writer)
{
	struct stat status;
	bool standard = !strcmp(writer->path, "-");

	/* A directory lands here too, where open() refuses it. */
	writer->pipe_mode = standard || (!stat(writer->path, &status) && !S_ISREG(status.st_mode));
	if (standard && isatty(STDOUT_FILENO))
		return error__new("will not write a recording to a terminal; redirect the output");
	if (!writer->pipe_mode)
		TRY(staged_file__create(&writer->staged, writer->path));
	if (standard || !writer->pipe_mode)
		writer->fd = fcntl(standard ? STDOUT_FILENO : writer->staged.fd, F_DUPFD_CLOEXEC,
				   0);
	else
		writer->fd = open(writer->path, O_WRONLY | O_CLOEXEC);
	return writer->fd < 0 ? error__system(errno, "cannot write %s", writer->path) : NULL;
}

struct error *writer__open(const struct writer_options *options, struct header *header,
			   struct writer **writer)
{
	AUTO(writer) struct writer *made = NEW(struct writer);

	made->path = mem__strdup(options->path);
	made->header = header;
	made->fd = -1;
	made->round_is_empty = true;
	header->compression_level = options->compression_level;
	header->first_sample_time = header->last_sample_time = 0;
	if (options->compression_level) {
		made->zstd = mem__check(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(made->zstd, ZSTD_c_compressionLevel,
				       options->compression_level);
	}
	TRY(open_output(made));
	if (made->pipe_mode)
		TRY(pipe_prologue__write(header, &made->output));
	else
		file_prologue__write(header, &made->layout, &made->output);
	made->uncompressed = made->output.len;
	TRY(write_output(made));
	*writer = TAKE(made);
	return NULL;
}

struct error *writer__publish(struct writer *writer)
{
	if (!writer->staged.temporary)
		return NULL;

	AUTO_FREE char *old = mem__printf("%s.old", writer->path);
	struct stat status;

	if (!stat(writer->path, &status) && status.st_size && rename(writer->path, old))
		return error__system(errno, "cannot move %s to %s", writer->path, old);
	return staged_file__publish(&writer->staged);
}

static struct error *add_bytes(struct writer *writer, const struct perf_event_header *bytes)
{
	struct header *header = writer->header;
	struct strbuf *out = writer->zstd ? &writer->to_compress : &writer->output;
	uint64_t time = bytes->type == PERF_RECORD_SAMPLE ? header__time_of(header, bytes) : 0;

	if (time) {
		header->first_sample_time = MIN(header->first_sample_time ?: time, time);
		header->last_sample_time = MAX(header->last_sample_time, time);
	}
	strbuf__add(out, bytes, bytes->size);
	writer->uncompressed += bytes->size;
	writer->round_is_empty = false;
	if (out->len < FLUSH_SIZE)
		return NULL;
	TRY(compress_pending(writer));
	return flush(writer);
}

static void define_function(struct writer *writer, uint32_t number)
{
	const struct language_table *table = &writer->header->functions;

	if (number >= table->functions.len)
		return;
	vec__extend(&writer->is_defined, table->functions.len - writer->is_defined.len);
	if (writer->is_defined.items[number])
		return;
	writer->is_defined.items[number] = true;

	SCOPED(strbuf) struct strbuf body = { 0 };

	language_table__write(table, number, &body);
	tool_record__write(writer->zstd ? &writer->to_compress : &writer->output, TYPE_FUNCTION,
			   &body);
	writer->uncompressed += body.len;
}

/* Each file defines a function ahead of its first sample there, so that the file stands alone. */
static void define_functions(struct writer *writer, const struct sample *sample)
{
	struct extra edits = sample__extra(sample, EXTRA_LANGUAGE);

	for (size_t i = 0; i < edits.size / sizeof(uint64_t); i++) {
		struct language_edit edit = language_edit__decode(edits.words[i]);

		if (edit.adds_frame)
			define_function(writer, edit.function);
	}
}

struct error *writer__add(struct writer *writer, const struct record *record)
{
	if (record->kind == RECORD_SAMPLE)
		define_functions(writer, &record->sample);
	record__compose(record, writer->header, &writer->scratch);
	return add_bytes(writer, &writer->scratch.header);
}

struct error *writer__add_file(struct writer *writer, const struct recorded_file *file)
{
	recorded_file__write(file, &writer->output);
	header__add_file(writer->header, file);
	return flush(writer);
}

struct error *writer__end_round(struct writer *writer)
{
	if (writer->round_is_empty)
		return NULL;
	writer->round_is_empty = true;
	TRY(compress_pending(writer));
	tool_record__write(&writer->output, TYPE_FINISHED_ROUND, &(struct strbuf){ 0 });
	return flush(writer);
}

static struct error *write_features(struct writer *writer)
{
	SCOPED(strbuf) struct strbuf bodies = { 0 };
	AUTO_VEC VEC(struct file_section) table = { 0 };
	struct file_header finished = writer->layout;

	for (unsigned int id = 0; id < FEATURE_BITS; id++) {
		size_t start = bodies.len;

		feature__write(id, writer->header, &bodies);
		if (bodies.len == start)
			continue;
		vec__push(&table, (struct file_section){ start, bodies.len - start });
		finished.features[id / 64] |= UINT64_C(1) << id % 64;
	}
	vec__for_each(section, &table)
		section->offset += writer->written + table.len * sizeof(*section);
	strbuf__add(&writer->output, table.items, table.len * sizeof(*table.items));
	strbuf__add(&writer->output, bodies.items, bodies.len);
	writer->uncompressed += writer->output.len;
	TRY(write_output(writer));
	writer->layout = finished;
	return write_layout(writer);
}

struct error *writer__finish(struct writer *writer)
{
	/* A last round is always marked, because perf takes a file with no data for unfinished. */
	writer->round_is_empty = false;
	TRY(writer__end_round(writer));
	if (writer->pipe_mode) {
		pipe_feature__write(FEATURE_CLOCKS, writer->header,
				    &writer->output); /* its coverage */
		feature__write(FEATURE_BUILD_ID, writer->header, &writer->output);
		return write_output(writer);
	}
	writer->header->compression_ratio = writer->uncompressed / writer->written;
	TRY(write_features(writer));
	return writer__publish(writer);
}

uint64_t writer__size(const struct writer *writer)
{
	return writer->written + writer->output.len;
}

uint64_t writer__uncompressed_size(const struct writer *writer)
{
	return writer->uncompressed;
}

void writer__free(struct writer *writer)
{
	if (!writer)
		return;
	cleanup__close(&writer->fd);
	staged_file__deinit(&writer->staged);
	ZSTD_freeCCtx(writer->zstd);
	strbuf__deinit(&writer->output);
	strbuf__deinit(&writer->to_compress);
	vec__free(&writer->is_defined);
	free(writer->path);
	free(writer);
}
