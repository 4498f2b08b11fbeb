#include "util/data/features.h"

#include <time.h>

#include "util/data/file-list.h"
#include "util/data/format.h"
#include "util/data/swap.h"
#include "util/event/trace-format.h"

#define COVERAGE_MAGIC UINT64_C(0x00000001464f5250) /* "PROF", and version 1 */

enum {
	CLOCKS_VERSION = 1,
	COMPRESSION_ZSTD = 1,
	/* perf's buffer for what one compressed record holds; ours hold less. */
	DECOMPRESSED_SIZE = 1 << 17,
};

static const char *keep_text(struct header *header, struct scanner text)
{
	return arena__strndup(&header->arena, text.left ? (const char *)text.next : "",
			      text.left ? strnlen((const char *)text.next, text.left) : 0);
}

static const char *read_string(struct header *header, struct scanner *in)
{
	return keep_text(header, scanner__part(in, scanner__u32(in)));
}

static void write_string(const char *text, struct strbuf *out)
{
	size_t length = strlen(text), padded = roundup(length + 1, NAME_ALIGNMENT);

	strbuf__add_u32(out, padded);
	strbuf__add(out, text, length);
	strbuf__repeat(out, 0, padded - length);
}

struct perf_event_attr event_attr__read(struct scanner *in, uint64_t size)
{
	struct scanner bytes = scanner__part(in, size);
	struct perf_event_attr attr = { 0 };

	scanner__copy(&bytes, &attr, MIN(size, sizeof(attr)));
	if (in->swapped)
		event_attr__swap(&attr);
	return attr;
}

void event_attr__write(const struct perf_event_attr *attr, struct strbuf *out)
{
	struct perf_event_attr written = *attr;

	_Static_assert(sizeof(written) >= WRITTEN_ATTR_SIZE, "needs the headers of Linux 5.13");
	written.size = WRITTEN_ATTR_SIZE;
	strbuf__add(out, &written, WRITTEN_ATTR_SIZE);
}

void header__read_event(struct header *header, const struct perf_event_attr *attr,
			struct scanner ids)
{
	AUTO_VEC struct u64_vec list = { 0 };

	while (ids.left >= sizeof(uint64_t))
		vec__push(&list, scanner__u64(&ids));
	header__add_event(header, attr, NULL, list.items, list.len);
}

static void name_event(struct header *header, size_t index, const char *name)
{
	if (index >= header->events.len || !*name)
		return;
	header->events.items[index].name = name;
	header->events.items[index].named = true;
}

static void name_tracepoints(struct header *header)
{
	AUTO(trace_formats) struct trace_formats *formats = NULL;

	vec__for_each(event, &header->events) {
		if (event->named || event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!formats && !succeeded(trace_formats__new(header->tracing_data,
							      header->tracing_data_size, &formats)))
			return;

		AUTO_FREE char *name = trace_formats__name(formats, event->attr.config);

		if (name)
			event->name = arena__strdup(&header->arena, name);
	}
}

static void read_tracing_data(struct header *header, struct scanner *in)
{
	if (!in->left)
		return;
	header->tracing_data = arena__dup(&header->arena, in->next, in->left);
	header->tracing_data_size = in->left;
	name_tracepoints(header);
}

static void write_tracing_data(const struct header *header, struct strbuf *out)
{
	strbuf__add(out, header->tracing_data, header->tracing_data_size);
}

static void read_files(struct header *header, struct scanner *in)
{
	while (in->left && !in->overrun)
		recorded_file__read(header, in);
}

static void write_files(const struct header *header, struct strbuf *out)
{
	vec__for_each(file, &header->files)
		recorded_file__write(file, out);
}

static void read_cpu_counts(struct header *header, struct scanner *in)
{
	header->cpus_available = scanner__u32(in);
	header->cpus_online = scanner__u32(in);
}

static void write_cpu_counts(const struct header *header, struct strbuf *out)
{
	if (!header->cpus_available)
		return;
	strbuf__add_u32(out, header->cpus_available);
	strbuf__add_u32(out, header->cpus_online);
}

static void read_total_memory(struct header *header, struct scanner *in)
{
	header->total_memory_kb = scanner__u64(in);
}

static void write_total_memory(const struct header *header, struct strbuf *out)
{
	if (header->total_memory_kb)
		strbuf__add_u64(out, header->total_memory_kb);
}

static void read_command_line(struct header *header, struct scanner *in)
{
	header->command_line.len = 0;
	for (uint32_t count = scanner__u32(in); count && !in->overrun; count--)
		vec__push(&header->command_line, read_string(header, in));
}

static void write_command_line(const struct header *header, struct strbuf *out)
{
	if (header->command_line.len)
		strbuf__add_u32(out, header->command_line.len);
	vec__for_each(word, &header->command_line)
		write_string(*word, out);
}

static void read_event_names(struct header *header, struct scanner *in)
{
	uint32_t count = scanner__u32(in);
	uint32_t attr_size = scanner__u32(in);

	for (uint32_t i = 0; i < count && !in->overrun; i++) {
		scanner__take(in, attr_size);

		uint32_t id_count = scanner__u32(in);
		const char *name = read_string(header, in);
		struct scanner ids = scanner__part(in, id_count * sizeof(uint64_t));
		const uint64_t *event = u64_map__find(&header->event_by_id, scanner__u64(&ids));

		name_event(header, event && id_count ? *event : i, name);
	}
}

static void write_event_names(const struct header *header, struct strbuf *out)
{
	strbuf__add_u32(out, header->events.len);
	strbuf__add_u32(out, WRITTEN_ATTR_SIZE);
	vec__for_each(event, &header->events) {
		event_attr__write(&event->attr, out);
		strbuf__add_u32(out, event->ids.len);
		write_string(event->name, out);
		strbuf__add(out, event->ids.items, event->ids.len * sizeof(uint64_t));
	}
}

static void read_sample_times(struct header *header, struct scanner *in)
{
	header->first_sample_time = scanner__u64(in);
	header->last_sample_time = scanner__u64(in);
}

static void write_sample_times(const struct header *header, struct strbuf *out)
{
	if (!header->last_sample_time)
		return;
	strbuf__add_u64(out, header->first_sample_time);
	strbuf__add_u64(out, header->last_sample_time);
}

static void read_compression(struct header *header, struct scanner *in)
{
	scanner__take(in, 2 * sizeof(uint32_t)); /* its version and type */
	header->compression_level = scanner__u32(in);
	header->compression_ratio = scanner__u32(in);
}

static void write_compression(const struct header *header, struct strbuf *out)
{
	uint32_t fields[] = { 0, COMPRESSION_ZSTD, header->compression_level,
			      header->compression_ratio, DECOMPRESSED_SIZE };

	if (header->compression_level)
		strbuf__add(out, fields, sizeof(fields));
}

/* It follows perf's fields in the clocks' feature: in a pipe, perf refuses one of our own. */
static void read_coverage(struct coverage *coverage, struct scanner *in)
{
	if (in->left < sizeof(uint64_t) || scanner__u64(in) != COVERAGE_MAGIC)
		return;

	uint64_t kind = scanner__u64(in);

	coverage->kind = kind <= COVERS_CPUS ? kind : COVERS_UNKNOWN;
	coverage->start_time = scanner__u64(in);
	coverage->end_time = scanner__u64(in);
	coverage->cpu_time = scanner__u64(in);
	coverage->unsampled_time = scanner__u64(in);
	coverage->exited_threads = scanner__u64(in);
	if (coverage->end_time < coverage->start_time)
		coverage->start_time = coverage->end_time = 0;
	if (in->left < sizeof(coverage->paused))
		return;
	coverage->paused.start = scanner__u64(in);
	coverage->paused.end = scanner__u64(in);
	coverage->paused.total = scanner__u64(in);
}

static void write_coverage(const struct coverage *coverage, struct strbuf *out)
{
	uint64_t fields[] = { COVERAGE_MAGIC,	       coverage->kind,	   coverage->start_time,
			      coverage->end_time,      coverage->cpu_time, coverage->unsampled_time,
			      coverage->exited_threads };

	if (!coverage->kind)
		return;
	strbuf__add(out, fields, sizeof(fields));
	if (coverage->paused.total)
		strbuf__add(out, &coverage->paused, sizeof(coverage->paused));
}

static void read_clocks(struct header *header, struct scanner *in)
{
	if (scanner__u32(in) != CLOCKS_VERSION)
		return;
	scanner__u32(in); /* which clock the samples use */
	header->wall_clock_ns = scanner__u64(in);
	header->sample_clock_ns = scanner__u64(in);
	read_coverage(&header->coverage, in);
}

static void write_clocks(const struct header *header, struct strbuf *out)
{
	if (!header->wall_clock_ns)
		return;
	strbuf__add_u32(out, CLOCKS_VERSION);
	strbuf__add_u32(out, CLOCK_MONOTONIC);
	strbuf__add_u64(out, header->wall_clock_ns);
	strbuf__add_u64(out, header->sample_clock_ns);
	write_coverage(&header->coverage, out);
}

#define STRING(member)                                       \
	{                                                    \
		.string_at = offsetof(struct header, member) \
	}

static const struct feature {
	void (*read)(struct header *header, struct scanner *in);
	void (*write)(const struct header *header, struct strbuf *out);
	size_t string_at; /* in place of those, for a feature that is one string */
} features[] = {
	[FEATURE_TRACING_DATA] = { read_tracing_data, write_tracing_data, 0 },
	[FEATURE_BUILD_ID] = { read_files, write_files, 0 },
	[FEATURE_HOSTNAME] = STRING(hostname),
	[FEATURE_OS_RELEASE] = STRING(os_release),
	[FEATURE_VERSION] = STRING(version),
	[FEATURE_ARCH] = STRING(arch),
	[FEATURE_CPU_COUNTS] = { read_cpu_counts, write_cpu_counts, 0 },
	[FEATURE_CPU_DESCRIPTION] = STRING(cpu_description),
	[FEATURE_CPUID] = STRING(cpuid),
	[FEATURE_TOTAL_MEMORY] = { read_total_memory, write_total_memory, 0 },
	[FEATURE_COMMAND_LINE] = { read_command_line, write_command_line, 0 },
	[FEATURE_EVENT_NAMES] = { read_event_names, write_event_names, 0 },
	[FEATURE_SAMPLE_TIMES] = { read_sample_times, write_sample_times, 0 },
	[FEATURE_COMPRESSED] = { read_compression, write_compression, 0 },
	[FEATURE_CLOCKS] = { read_clocks, write_clocks, 0 },
};

/* perf leaves a section empty when it fails to learn the feature. */
bool feature__read(uint64_t id, struct header *header, struct scanner in)
{
	if (id >= ARRAY_SIZE(features) || !in.left)
		return !in.overrun;
	if (features[id].read)
		features[id].read(header, &in);
	else if (features[id].string_at)
		*(const char **)((char *)header + features[id].string_at) = read_string(header,
											&in);
	return !in.overrun;
}

void feature__write(uint64_t id, const struct header *header, struct strbuf *out)
{
	if (id >= ARRAY_SIZE(features))
		return;
	if (features[id].write)
		features[id].write(header, out);
	if (!features[id].string_at)
		return;

	const char *text = *(const char *const *)((const char *)header + features[id].string_at);

	if (text)
		write_string(text, out);
}

static void follow_attr(struct header *header, struct scanner *in)
{
	struct scanner size_field = scanner__at(*in, offsetof(struct perf_event_attr, size),
						sizeof(uint32_t));
	struct perf_event_attr attr = event_attr__read(in, scanner__u32(&size_field) ?:
								   PERF_ATTR_SIZE_VER0);

	if (!in->overrun)
		header__read_event(header, &attr, *in);
}

static void follow_update(struct header *header, struct scanner *in)
{
	uint64_t what = scanner__u64(in);
	const uint64_t *event = u64_map__find(&header->event_by_id, scanner__u64(in));

	if (what == UPDATE_OF_NAME && event)
		name_event(header, *event, keep_text(header, *in));
}

bool header__follow(struct header *header, uint32_t type, struct scanner record)
{
	if (type == TYPE_BUILD_ID) {
		recorded_file__read(header, &record);
		return !record.overrun;
	}
	scanner__take(&record, sizeof(struct perf_event_header));
	if (type == TYPE_ATTR)
		follow_attr(header, &record);
	if (type == TYPE_FUNCTION)
		language_table__read(&header->functions, &record);
	if (type == TYPE_EVENT_UPDATE)
		follow_update(header, &record);
	if (type == TYPE_FEATURE) {
		uint64_t id = scanner__u64(&record);

		return feature__read(id, header, record);
	}
	return !record.overrun;
}
