#include "util/record/window.h"

#include "util/base/clock.h"
#include "util/symbol/jit-copies.h"

/* More would hold the limits more exactly, but each costs a renewal of the sampler. */
enum { SEGMENTS = 8 };

struct window_segment {
	struct strbuf records;
	size_t prologue_size; /* of the first records, which have no time */
	struct header header; /* only its files, its coverage and its wall clock */
	uint64_t start_time;
};

struct window {
	struct window_limits limits;
	const char *cache;
	VEC(struct window_segment) segments; /* oldest first; the last is being added to */
	union record_buffer scratch;
};

static void start_segment(struct window *window)
{
	vec__push(&window->segments, (struct window_segment){ .start_time = clock__now() });
}

static void drop_oldest(struct window *window)
{
	struct window_segment *oldest = window->segments.items;

	jit_copies__remove(window->cache, oldest->header.wall_clock_ns);
	strbuf__deinit(&oldest->records);
	header__deinit(&oldest->header);
	memmove(oldest, oldest + 1, --window->segments.len * sizeof(*oldest));
}

struct window *window__new(struct window_limits limits, const char *cache)
{
	struct window *window = NEW(struct window);

	window->limits = limits;
	window->cache = cache;
	start_segment(window);
	return window;
}

void window__free(struct window *window)
{
	if (!window)
		return;
	while (window->segments.len)
		drop_oldest(window);
	vec__free(&window->segments);
	free(window);
}

void window__add(struct window *window, const struct header *header, const struct record *record)
{
	struct window_segment *segment = vec__last(&window->segments);
	bool in_prologue = !record->time && segment->prologue_size == segment->records.len;

	record__compose(record, header, &window->scratch);
	strbuf__add(&segment->records, &window->scratch, window->scratch.header.size);
	if (in_prologue)
		segment->prologue_size = segment->records.len;
}

void window__add_file(struct window *window, const struct recorded_file *file)
{
	header__add_file(&vec__last(&window->segments)->header, file);
}

static size_t own_size(const struct window_segment *segment)
{
	return segment->records.len - segment->prologue_size;
}

bool window__segment_is_full(const struct window *window)
{
	const struct window_segment *segment = vec__last(&window->segments);
	uint64_t duration = window->limits.duration;

	return own_size(segment) > window->limits.size / SEGMENTS ||
	       (duration && clock__now() - segment->start_time >= duration / SEGMENTS);
}

/* The last segment with samples stays, however large it is. */
static bool oldest_is_spare(const struct window *window)
{
	const struct window_segment *segments = window->segments.items;
	uint64_t size = 0, duration = window->limits.duration;

	if (window->segments.len <= 2)
		return false;
	vec__for_each(segment, &window->segments)
		size += own_size(segment);
	return size > window->limits.size ||
	       (duration && clock__now() - segments[1].start_time >= duration);
}

void window__end_segment(struct window *window, const struct header *header)
{
	struct window_segment *segment = vec__last(&window->segments);

	segment->header.coverage = header->coverage;
	segment->header.wall_clock_ns = header->wall_clock_ns;
	while (oldest_is_spare(window))
		drop_oldest(window);
	start_segment(window);
}

static struct error *write_segment(const struct window_segment *segment, size_t start,
				   struct writer *writer, const struct header *header,
				   uint64_t *samples)
{
	struct record record;

	vec__for_each(file, &segment->header.files)
		TRY(writer__add_file(writer, file));
	for (size_t at = start; at < segment->records.len;) {
		const struct perf_event_header *bytes = (const void *)(segment->records.items + at);

		TRY(record__parse(&record, header, bytes));
		TRY(writer__add(writer, &record));
		*samples += record.kind == RECORD_SAMPLE;
		at += bytes->size;
	}
	return writer__end_round(writer);
}

static void add_coverage(struct coverage *sum, const struct coverage *part)
{
	sum->start_time = sum->start_time ?: part->start_time;
	sum->end_time = part->end_time;
	sum->cpu_time += part->cpu_time;
	sum->unsampled_time += part->unsampled_time;
	sum->exited_threads += part->exited_threads;
	paused_time__add(&sum->paused, &part->paused);
}

struct error *window__write(struct window *window, struct writer *writer, struct header *header,
			    uint64_t *samples)
{
	struct window_segment *segments = window->segments.items;
	size_t count = window->segments.len - 1;

	header->coverage = (struct coverage){ .kind = header->coverage.kind };
	/* A later prologue only repeats what the records before it have said. */
	for (size_t i = 0; i < count; i++) {
		TRY(write_segment(&segments[i], i ? segments[i].prologue_size : 0, writer, header,
				  samples));
		add_coverage(&header->coverage, &segments[i].header.coverage);
	}
	for (size_t i = count - 1; i--;)
		jit_copies__share(window->cache, segments[i].header.wall_clock_ns,
				  header->wall_clock_ns, JITS_ALL);
	/* The last one's copies are now the recording's. */
	segments[count - 1].header.wall_clock_ns = 0;
	while (window->segments.len > 1)
		drop_oldest(window);
	return NULL;
}
