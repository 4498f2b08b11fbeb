#include "util/calls/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "util/base/hash.h"
#include "util/base/text.h"

/* The rest of a block. Reading past its end gives zeros and sets @failed. */
struct block_reader {
	const char *at, *end;
	bool failed;
};

static void take(struct block_reader *reader, void *out, size_t size)
{
	reader->failed |= size > (size_t)(reader->end - reader->at);
	if (reader->failed) {
		memset(out, 0, size);
		return;
	}
	memcpy(out, reader->at, size);
	reader->at += size;
}

static const char *keep_printable(struct trace *trace, const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	return arena__strdup(&trace->arena, text__printable(&scratch, text));
}

static const char *take_name(struct block_reader *reader, struct trace *trace)
{
	const char *name = reader->at, *end = memchr(name, '\0', reader->end - name);

	reader->failed |= !end;
	if (reader->failed)
		return "";
	reader->at = end + 1;
	return keep_printable(trace, name);
}

static bool add_type(struct trace *trace, struct block_reader *reader)
{
	struct value_type *type = ARENA_NEW(&trace->arena, struct value_type);
	struct calls_type fixed;

	vec__push(&trace->types, type);
	take(reader, &fixed, sizeof(fixed));
	*type = (struct value_type){ fixed.kind, fixed.size, .name = take_name(reader, trace) };
	while (reader->at < reader->end && !reader->failed) {
		struct enumerator *enumerator = vec__extend(&type->enumerators, 1);

		take(reader, &enumerator->value, sizeof(enumerator->value));
		enumerator->name = take_name(reader, trace);
	}
	return !reader->failed && value_kind__allows(fixed.kind, fixed.size);
}

static const struct value_type *type_numbered(const struct trace *trace, uint32_t number,
					      struct block_reader *reader)
{
	reader->failed |= number >= trace->types.len;
	return reader->failed ? NULL : trace->types.items[number];
}

static bool add_function(struct trace *trace, struct block_reader *reader)
{
	struct calls_function fixed;

	take(reader, &fixed, sizeof(fixed));
	if (fixed.argument_count > (size_t)(reader->end - reader->at) / sizeof(uint32_t))
		return false;

	struct traced_function function = {
		.known_as.is_import = !fixed.address,
		.address = fixed.address,
		.line = fixed.line,
		.result = fixed.result == CALLS_NONE ? NULL :
						       type_numbered(trace, fixed.result, reader),
		.arguments = arena__alloc(&trace->arena,
					  fixed.argument_count * sizeof(*function.arguments)),
		.argument_count = fixed.argument_count,
	};

	for (uint32_t i = 0, number; i < fixed.argument_count; i++) {
		take(reader, &number, sizeof(number));
		function.arguments[i] = type_numbered(trace, number, reader);
	}
	function.known_as.name = take_name(reader, trace);
	function.known_as.module = take_name(reader, trace);
	function.known_as.file = take_name(reader, trace);
	if (!reader->failed)
		vec__push(&trace->functions, function);
	return !reader->failed;
}

/* The state of a pass over the blocks. */
struct scan {
	struct trace *trace;
	uint64_t offset, file_size;
	struct strbuf contents;
	struct u64_map threads; /* numbers them */
	struct u64_vec latest; /* for each thread, the time of the block that gave its name */
	bool ended, damaged;
};

static void scan__deinit(struct scan *scan)
{
	strbuf__deinit(&scan->contents);
	u64_map__deinit(&scan->threads);
	vec__free(&scan->latest);
}

static bool add_events(struct scan *scan, struct block_reader *reader, uint32_t size)
{
	struct trace *trace = scan->trace;
	struct calls_events origin;

	take(reader, &origin, sizeof(origin));
	if (reader->failed || origin.lane >= CALLS_LANES)
		return false;
	origin.comm[sizeof(origin.comm) - 1] = '\0';

	uint32_t number = u64_map__number(&scan->threads, origin.thread);

	if (number == trace->threads.len) {
		vec__push(&trace->threads, (struct traced_thread){ origin.pid, origin.tid, "",
								   .start = origin.time });
		vec__push(&scan->latest, 0);
	}

	struct traced_thread *thread = &trace->threads.items[number];

	thread->start = MIN(thread->start, origin.time);
	if (origin.time >= scan->latest.items[number]) {
		scan->latest.items[number] = origin.time;
		if (strcmp(thread->comm, origin.comm))
			thread->comm = keep_printable(trace, origin.comm);
	}
	vec__push(&trace->blocks,
		  (struct event_block){ scan->offset + sizeof(origin), size - sizeof(origin),
					number, origin.lane, origin.sequence });
	return true;
}

static bool add_end(struct scan *scan, struct block_reader *reader)
{
	struct calls_end end;

	take(reader, &end, sizeof(end));
	if (end.lost)
		feedback__warn(scan->trace->feedback,
			       "%" PRIu64 " events were lost: the program ran out of memory, "
			       "or had too many threads or nested signals at once",
			       end.lost);
	return scan->ended = !reader->failed;
}

static bool add_block(struct scan *scan, struct calls_block block, struct block_reader *reader)
{
	switch (block.kind) {
	case CALLS_BLOCK_TYPE:
		return add_type(scan->trace, reader);
	case CALLS_BLOCK_FUNCTION:
		return add_function(scan->trace, reader);
	case CALLS_BLOCK_EVENTS:
		return add_events(scan, reader, block.size);
	case CALLS_BLOCK_END:
		return add_end(scan, reader);
	default:
		return false;
	}
}

static struct error *scan_block(struct scan *scan)
{
	struct calls_block block;

	TRY(trace__read(scan->trace, scan->offset, &block, sizeof(block)));
	scan->damaged = block.size > CALLS_LARGEST_BLOCK;
	if (scan->damaged)
		return NULL;
	scan->offset += sizeof(block);

	bool is_whole = block.size <= scan->file_size - scan->offset;

	block.size = MIN(block.size, scan->file_size - scan->offset);

	bool is_events = block.kind == CALLS_BLOCK_EVENTS;
	size_t wanted = is_events ? MIN(block.size, sizeof(struct calls_events)) : block.size;

	vec__reserve(&scan->contents, wanted + 1);
	TRY(trace__read(scan->trace, scan->offset, scan->contents.items, wanted));

	struct block_reader reader = { scan->contents.items, scan->contents.items + wanted, false };

	if (is_whole || is_events)
		scan->damaged = !add_block(scan, block, &reader) && is_whole;
	scan->offset += block.size;
	return NULL;
}

static int compare_blocks(const void *left, const void *right)
{
	const struct event_block *a = left, *b = right;

	return COMPARE(a->thread, b->thread)	 ?:
		       COMPARE(a->lane, b->lane) ?:
						   COMPARE(a->sequence, b->sequence);
}

static void deal_blocks_to_threads(struct trace *trace)
{
	vec__sort(&trace->blocks, compare_blocks);
	vec__for_each(block, &trace->blocks) {
		struct traced_thread *thread = &trace->threads.items[block->thread];

		thread->blocks = thread->blocks ?: block;
		thread->blocks_end = block + 1;
	}
}

static struct error *read_header(struct trace *trace, uint64_t file_size)
{
	struct calls_header header = { 0 };

	if (file_size >= sizeof(header))
		TRY(trace__read(trace, 0, &header, sizeof(header)));
	if (memcmp(header.magic, CALLS_MAGIC, sizeof(header.magic)))
		return error__new(
			"%s: not a recording of calls; make one with 'profiler calls record'",
			trace->name);
	if (header.version != CALLS_VERSION)
		return error__new("%s: has format %" PRIu32
				  ", and this profiler reads only format %d",
				  trace->name, header.version, CALLS_VERSION);
	trace->threshold = header.threshold;
	return NULL;
}

struct error *trace__open(struct trace *trace, int fd, const char *name, struct feedback *feedback)
{
	struct stat status;

	*trace = (struct trace){ .fd = fd, .name = name, .feedback = feedback };
	if (fstat(fd, &status))
		return error__system(errno, "%s", name);
	TRY(read_header(trace, status.st_size));

	SCOPED(scan)
	struct scan scan = { trace, sizeof(struct calls_header), .file_size = status.st_size };

	while (!scan.ended && !scan.damaged &&
	       scan.offset + sizeof(struct calls_block) <= scan.file_size)
		TRY(scan_block(&scan));
	trace->cut_short = !scan.ended;
	if (trace->cut_short)
		feedback__warn(feedback, "%s is %s; showing the calls up to there", name,
			       scan.damaged ? "damaged" : "unfinished or cut short");
	deal_blocks_to_threads(trace);
	return NULL;
}

void trace__deinit(struct trace *trace)
{
	vec__for_each(type, &trace->types)
		vec__free(&(*type)->enumerators);
	vec__free(&trace->types);
	vec__free(&trace->functions);
	vec__free(&trace->threads);
	vec__free(&trace->blocks);
	arena__deinit(&trace->arena);
}

struct error *trace__read(const struct trace *trace, uint64_t offset, void *bytes, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(trace->fd, bytes, size, offset));

	if (got < 0)
		return error__system(errno, "%s", trace->name);
	return (size_t)got < size ? error__new("%s: shrank while it was read", trace->name) : NULL;
}

void trace__format_value(const struct trace *trace, const struct value_type *type,
			 const uint8_t *value, struct strbuf *out)
{
	uint32_t function = type->kind == VALUE_FUNCTION ? value__function(value) : CALLS_NONE;

	if (function < trace->functions.len)
		strbuf__printf(out, "&%s", trace->functions.items[function].known_as.name);
	else
		value__format(type, value, out);
}

void trace__format_arguments(const struct trace *trace, const struct traced_function *function,
			     const uint8_t *values, struct strbuf *out)
{
	for (uint32_t i = 0; i < function->argument_count; i++) {
		strbuf__puts(out, i ? ", " : "");
		trace__format_value(trace, function->arguments[i], values, out);
		values += value__size(function->arguments[i], values, SIZE_MAX);
	}
}
