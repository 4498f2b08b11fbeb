#include "util/event/tracing-data.h"

#include "util/base/file.h"
#include "util/event/trace-format.h"
#include "util/event/tracepoint.h"

enum { LARGEST_TRACEFS_FILE = 16 << 20 };

static void add_string(struct strbuf *data, const char *text)
{
	strbuf__add(data, text, strlen(text) + 1);
}

static void add_u32(struct strbuf *data, uint32_t number)
{
	strbuf__add(data, &number, sizeof(number));
}

static void add_u64(struct strbuf *data, uint64_t number)
{
	strbuf__add(data, &number, sizeof(number));
}

static struct error *add_events_file(struct strbuf *data, const char *directory, const char *name)
{
	AUTO_FREE char *path = mem__printf("%s/events/%s", directory, name);
	SCOPED(strbuf) struct strbuf contents = { 0 };

	TRY(file__read(path, LARGEST_TRACEFS_FILE, &contents));
	add_u64(data, contents.len);
	strbuf__add(data, contents.items, contents.len);
	return NULL;
}

/* Readers take a system that is named many times, so each tracepoint comes as one of its own. */
static struct error *add_formats(struct strbuf *data, const char *directory,
				 const struct evlist *evlist)
{
	SCOPED(strbuf) struct strbuf systems = { 0 };
	uint32_t count = 0;

	vec__for_each(evsel, &evlist->events) {
		if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!evsel->tracepoint)
			return error__new("%s: name the tracepoint as SYSTEM:NAME", evsel->name);

		AUTO_FREE char *system = mem__strndup(evsel->tracepoint,
						      strcspn(evsel->tracepoint, "/"));
		AUTO_FREE char *format = mem__printf("%s/format", evsel->tracepoint);

		add_string(&systems, system);
		add_u32(&systems, 1);
		TRY(add_events_file(&systems, directory, format));
		count++;
	}
	add_u32(data, 0);
	add_u32(data, count);
	strbuf__add(data, systems.items, systems.len);
	return NULL;
}

/* The constant strings that some tracepoints point at. Only root may read them. */
static void add_kernel_strings(struct strbuf *data, const char *directory)
{
	AUTO_FREE char *path = mem__printf("%s/printk_formats", directory);
	SCOPED(strbuf) struct strbuf contents = { 0 };

	if (!succeeded(file__read(path, LARGEST_TRACEFS_FILE, &contents)))
		strbuf__clear(&contents);
	add_u32(data, contents.len);
	strbuf__add(data, contents.items, contents.len);
}

struct error *tracing_data__collect(struct strbuf *data, const struct evlist *evlist)
{
	static const char *const headers[] = { "header_page", "header_event" };
	const char *directory = evlist->tracing_directory;

	if (!directory)
		TRY(tracefs__locate(&directory));
	strbuf__puts(data, TRACING_DATA_MAGIC);
	add_string(data, TRACING_DATA_VERSION);
	strbuf__putc(data, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	strbuf__putc(data, sizeof(long));
	add_u32(data, getpagesize());
	array__for_each(header, headers) {
		add_string(data, *header);
		TRY(add_events_file(data, directory, *header));
	}
	TRY(add_formats(data, directory, evlist));
	add_u32(data, 0); /* kallsyms: the build-id cache has them */
	add_kernel_strings(data, directory);
	add_u64(data, 0); /* saved_cmdlines: COMM records have them */
	return NULL;
}
