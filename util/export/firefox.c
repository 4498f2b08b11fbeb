/*
 * The Firefox Profiler's processed format, version 48, which later releases upgrade on loading.
 * Each thread has tables of its own, stored by column.
 */
#include "util/base/json.h"
#include "util/event/name.h"
#include "util/export/export.h"

enum { PROCESSED_VERSION = 48, GECKO_VERSION = 29, RESOURCE_LIBRARY = 1, PHASE_INTERVAL = 1 };
enum { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL };

/* One thread's samples of one event. */
struct firefox_track {
	uint32_t event;
	const struct task *task;
	bool is_weighted; /* else every sample counts as one */
	VEC(const struct logged_sample *) samples;
};

/* Each map numbers the rows of a table. */
struct thread_tables {
	struct u64_map stacks; /* prefix and frame */
	struct u64_map frames; /* site and inline depth */
	struct u64_map functions; /* the profile's */
	struct u64_map resources; /* the profile's dsos */
	struct u32_vec function_sites; /* a site of each function, for its file */
	struct u64_map known_stacks; /* ours, by the profile's */
	struct intern_table strings;
};

struct document {
	struct json *json;
	const struct export_job *job;
	struct profile *profile;
	const struct naming *naming;
	struct u64_map libraries; /* numbers the profile's dsos */
	struct thread_tables tables;
};

static uint32_t number_pair(struct u64_map *map, uint32_t first, uint32_t second)
{
	return u64_map__number(map, (uint64_t)second << 32 | first);
}

static uint32_t first_of(const struct u64_entry *entry)
{
	return (uint32_t)entry->key;
}

static uint32_t second_of(const struct u64_entry *entry)
{
	return entry->key >> 32;
}

static uint32_t stack_of(struct document *document, uint32_t handle)
{
	struct thread_tables *tables = &document->tables;
	const uint64_t *known = u64_map__find(&tables->known_stacks, handle);
	struct stack stack = profile__stack_at(document->profile, handle);
	uint32_t prefix = NO_HANDLE;

	if (known)
		return *known;
	while (stack.depth--) {
		struct frame_sites sites =
			document->naming->frames.items[stack__frame(stack, stack.depth)];

		for (uint32_t depth = 0; depth < sites.count; depth++)
			prefix = number_pair(&tables->stacks, prefix,
					     number_pair(&tables->frames,
							 sites.sites[sites.count - 1 - depth],
							 depth));
	}
	return *u64_map__at(&tables->known_stacks, handle) = prefix;
}

static uint32_t string_of(struct document *document, const char *text)
{
	return text ? intern_table__add_string(&document->tables.strings, text) : NO_HANDLE;
}

static void write_constant(struct json *json, const char *name, size_t length, int64_t value)
{
	json__begin_array(json, name);
	while (length--)
		json__integer(json, NULL, value);
	json__end_array(json);
}

/* Columns that we have nothing to put in. The list ends with NULL. */
static void write_nulls(struct json *json, size_t length, const char *const *names)
{
	for (; *names; names++) {
		json__begin_array(json, *names);
		for (size_t i = 0; i < length; i++)
			json__null(json, NULL);
		json__end_array(json);
	}
}

#define WRITE_NULLS(json, length, ...) \
	write_nulls(json, length, (const char *[]){ __VA_ARGS__, NULL })

static void begin_table(struct json *json, const char *name, size_t length)
{
	json__begin_object(json, name);
	json__integer(json, "length", (int64_t)length);
}

static double milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_MSEC;
}

static void write_weights(struct json *json, const struct profile_event *event,
			  const struct firefox_track *track)
{
	static const struct {
		const char *name;
		double size;
	} types[] = {
		[UNIT_COUNT] = { "samples", 1 },
		[UNIT_NANOSECONDS] = { "tracing-ms", NSEC_PER_MSEC },
		[UNIT_BYTES] = { "bytes", 1 },
	};
	enum unit unit = track->is_weighted ? event->metric->unit : UNIT_COUNT;

	json__string(json, "weightType", types[unit].name);
	if (track->is_weighted)
		JSON_ARRAY(json, "weight", row, &track->samples,
			   json__double(json, NULL, (double)(*row)->period / types[unit].size));
	else
		json__null(json, "weight");
}

/* A profile has one unit for its threads' use of the CPU: time if there is a clock, else cycles. */
static bool has_clock(const struct export_job *job)
{
	vec__for_each(event, &job->events)
		if (event_attr__is_clock(&job->profile->events.items[*event].attr))
			return true;
	return false;
}

static void write_samples(struct document *document, const struct firefox_track *track)
{
	const struct profile *profile = document->profile;
	const struct profile_event *event = &profile->events.items[track->event];
	struct json *json = document->json;

	begin_table(json, "samples", track->samples.len);
	JSON_ARRAY(json, "stack", row, &track->samples,
		   json__index(json, NULL,
			       stack_of(document,
					profile->tallies.items[(*row)->tally].key.stack)));
	JSON_ARRAY(json, "time", row, &track->samples,
		   json__double(json, NULL, milliseconds((*row)->time - profile->first_time)));
	write_weights(json, event, track);
	if (has_clock(document->job) ? event_attr__is_clock(&event->attr) :
				       event_attr__is_cycles(&event->attr))
		JSON_ARRAY(json, "threadCPUDelta", row, &track->samples,
			   json__integer(json, NULL, (int64_t)(*row)->period));
	json__end_object(json);
}

static const struct site *site_of(const struct document *document, const struct u64_entry *frame)
{
	return profile__site(document->profile, first_of(frame));
}

static int category_of(const struct document *document, const struct u64_entry *frame)
{
	char level =
		profile__function(document->profile, site_of(document, frame)->function)->level;

	return level == '.' ? CATEGORY_USER : level == 'k' ? CATEGORY_KERNEL : CATEGORY_OTHER;
}

static void write_stacks(struct document *document)
{
	const struct u64_entries *stacks = &document->tables.stacks.entries;
	const struct u64_entry *frames = document->tables.frames.entries.items;
	struct json *json = document->json;

	begin_table(json, "stackTable", stacks->len);
	JSON_ARRAY(json, "prefix", row, stacks, json__index(json, NULL, first_of(row)));
	JSON_ARRAY(json, "frame", row, stacks, json__index(json, NULL, second_of(row)));
	JSON_ARRAY(json, "category", row, stacks,
		   json__index(json, NULL, category_of(document, &frames[second_of(row)])));
	write_constant(json, "subcategory", stacks->len, 0);
	json__end_object(json);
}

static uint32_t function_of(struct document *document, const struct u64_entry *frame)
{
	struct thread_tables *tables = &document->tables;
	uint32_t function = u64_map__number(&tables->functions, site_of(document, frame)->function);

	if (function == tables->function_sites.len)
		vec__push(&tables->function_sites, first_of(frame));
	return function;
}

static void write_frames(struct document *document)
{
	const struct u64_entries *frames = &document->tables.frames.entries;
	struct json *json = document->json;

	begin_table(json, "frameTable", frames->len);
	JSON_ARRAY(json, "func", row, frames, json__index(json, NULL, function_of(document, row)));
	JSON_ARRAY(json, "inlineDepth", row, frames, json__index(json, NULL, second_of(row)));
	JSON_ARRAY(json, "line", row, frames,
		   json__index(json, NULL, site_of(document, row)->line ?: NO_HANDLE));
	JSON_ARRAY(json, "category", row, frames,
		   json__index(json, NULL, category_of(document, row)));
	write_constant(json, "subcategory", frames->len, 0);
	write_constant(json, "address", frames->len, -1);
	WRITE_NULLS(json, frames->len, "nativeSymbol", "innerWindowID", "implementation", "column");
	json__end_object(json);
}

static const struct function *function_at(const struct document *document, uint32_t site)
{
	return profile__function(document->profile,
				 profile__site(document->profile, site)->function);
}

static int64_t resource_of(struct document *document, uint32_t dso)
{
	return dso == NO_HANDLE ? -1 : (int64_t)u64_map__number(&document->tables.resources, dso);
}

static void write_functions(struct document *document)
{
	const struct u32_vec *sites = &document->tables.function_sites;
	struct json *json = document->json;

	begin_table(json, "funcTable", sites->len);
	JSON_ARRAY(json, "name", row, sites,
		   json__index(json, NULL, string_of(document, function_at(document, *row)->name)));
	JSON_ARRAY(json, "fileName", row, sites,
		   json__index(json, NULL,
			       string_of(document, profile__site(document->profile, *row)->file)));
	JSON_ARRAY(json, "resource", row, sites,
		   json__integer(json, NULL,
				 resource_of(document, function_at(document, *row)->dso)));
	JSON_ARRAY(json, "isJS", row, sites, json__bool(json, NULL, false));
	JSON_ARRAY(json, "relevantForJS", row, sites, json__bool(json, NULL, false));
	WRITE_NULLS(json, sites->len, "lineNumber", "columnNumber");
	json__end_object(json);
}

static void write_resources(struct document *document)
{
	const struct u64_entries *dsos = &document->tables.resources.entries;
	struct json *json = document->json;

	begin_table(json, "resourceTable", dsos->len);
	JSON_ARRAY(json, "lib", row, dsos,
		   json__index(json, NULL, u64_map__number(&document->libraries, row->key)));
	JSON_ARRAY(json, "name", row, dsos,
		   json__index(json, NULL,
			       string_of(document,
					 dso__name(profile__dso(document->profile, row->key)))));
	write_constant(json, "type", dsos->len, RESOURCE_LIBRARY);
	WRITE_NULLS(json, dsos->len, "host");
	json__end_object(json);
}

/* Each span is a marker too, which gives it a length in the viewer. */
static void write_markers(struct document *document, const struct firefox_track *track)
{
	const struct profile *profile = document->profile;
	const struct profile_event *event = &profile->events.items[track->event];
	struct firefox_track spans = event->metric->event == MADE_UP_SPAN ?
					     *track :
					     (struct firefox_track){ 0 };
	struct json *json = document->json;

	begin_table(json, "markers", spans.samples.len);
	JSON_ARRAY(json, "name", row, &spans.samples,
		   json__index(json, NULL, string_of(document, event->name)));
	JSON_ARRAY(json, "startTime", row, &spans.samples,
		   json__double(json, NULL,
				milliseconds((*row)->time - profile->first_time) -
					milliseconds((*row)->period)));
	JSON_ARRAY(json, "endTime", row, &spans.samples,
		   json__double(json, NULL, milliseconds((*row)->time - profile->first_time)));
	write_constant(json, "phase", spans.samples.len, PHASE_INTERVAL);
	write_constant(json, "category", spans.samples.len, CATEGORY_OTHER);
	WRITE_NULLS(json, spans.samples.len, "data");
	json__end_object(json);
}

static void write_identity(struct document *document, const struct firefox_track *track)
{
	const struct task *task = track->task;
	bool first_event = track->event == document->job->events.items[0];
	const char *event = document->profile->events.items[track->event].name;
	AUTO_FREE char *name = mem__printf(first_event ? "%s" : "%s (%s)", task->comm, event);
	AUTO_FREE char *pid = mem__printf("%d", (int)task->pid);
	AUTO_FREE char *other_tid = mem__printf("%d:%s", (int)task->tid, event);
	struct json *json = document->json;

	json__string(json, "name", name);
	json__string(json, "processName", task->comm);
	json__string(json, "processType", "default");
	json__string(json, "pid", pid);
	if (first_event)
		json__integer(json, "tid", (int)task->tid);
	else
		json__string(json, "tid", other_tid);
	json__bool(json, "isMainThread", first_event && task->pid == task->tid);
	json__integer(json, "processStartupTime", 0);
	json__null(json, "processShutdownTime");
	json__integer(json, "registerTime", 0);
	json__null(json, "unregisterTime");
	WRITE_NULLS(json, 0, "pausedRanges");
}

/* Each table is filled by the writing of the one before. */
static void write_thread(struct document *document, const struct firefox_track *track)
{
	struct thread_tables *tables = &document->tables;
	struct json *json = document->json;

	json__begin_object(json, NULL);
	write_identity(document, track);
	write_samples(document, track);
	write_stacks(document);
	write_frames(document);
	write_functions(document);
	write_resources(document);
	write_markers(document, track);
	JSON_ARRAY(json, "stringArray", row, &tables->strings.items,
		   json__string(json, NULL, row->bytes));
	begin_table(json, "nativeSymbols", 0);
	WRITE_NULLS(json, 0, "libIndex", "address", "name", "functionSize");
	json__end_object(json);
	json__end_object(json);

	u64_map__deinit(&tables->stacks);
	u64_map__deinit(&tables->frames);
	u64_map__deinit(&tables->functions);
	u64_map__deinit(&tables->resources);
	vec__free(&tables->function_sites);
	u64_map__deinit(&tables->known_stacks);
	intern_table__deinit(&tables->strings);
}

static int by_time(const void *a, const void *b)
{
	const struct logged_sample *const *left = a, *const *right = b;

	return COMPARE((*left)->time, (*right)->time) ?: COMPARE(*left, *right);
}

static void write_threads_of(struct document *document, uint32_t event)
{
	const struct profile *profile = document->profile;
	AUTO(table) struct table *table = export_job__table(document->job, event);
	SCOPED(u64_map) struct u64_map numbers = { 0 };
	AUTO_VEC VEC(struct firefox_track) tracks = { 0 };
	bool is_weighted = !export__common_weight(table);

	vec__for_each(sample, &profile->log) {
		const struct task *task =
			&profile->tasks.items[profile->tallies.items[sample->tally].key.task];

		if (!table__counts(table, sample->tally))
			continue;

		uint32_t number = number_pair(&numbers, task->tid, task->pid);

		while (number >= tracks.len)
			vec__push(&tracks,
				  (struct firefox_track){ event, .is_weighted = is_weighted });
		tracks.items[number].task = task; /* for its latest name */
		vec__push(&tracks.items[number].samples, sample);
	}
	vec__for_each(track, &tracks) {
		vec__sort(&track->samples, by_time);
		write_thread(document, track);
		vec__free(&track->samples);
	}
}

/* Breakpad's id is the build id's first 16 bytes, read as a little-endian GUID, and an age of 0. */
static void write_library(struct document *document, struct dso *dso)
{
	static const uint8_t guid_order[] = {
		3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15
	};
	const struct build_id *id = dso__build_id(dso);
	SCOPED(strbuf) struct strbuf breakpad_id = { 0 };
	struct json *json = document->json;

	array__for_each(index, guid_order)
		strbuf__printf(&breakpad_id, "%02X", id->bytes[*index]);
	strbuf__putc(&breakpad_id, '0');
	json__begin_object(json, NULL);
	json__string(json, "arch", document->job->recording.header->arch ?: "");
	json__string(json, "name", dso__name(dso));
	json__string(json, "debugName", dso__name(dso));
	json__string(json, "path", dso__path(dso));
	json__string(json, "debugPath", dso__path(dso));
	json__string(json, "breakpadId", strbuf__text(&breakpad_id));
	json__string(json, "codeId", id->size ? build_id__text(id).hex : NULL);
	json__end_object(json);
}

static void write_category(struct json *json, const char *name, const char *colour)
{
	json__begin_object(json, NULL);
	json__string(json, "name", name);
	json__string(json, "color", colour);
	json__begin_array(json, "subcategories");
	json__string(json, NULL, "Other");
	json__end_array(json);
	json__end_object(json);
}

static double interval_of(const struct profile_event *event)
{
	if (event->attr.freq && event->attr.sample_freq)
		return milliseconds(NSEC_PER_SEC) / (double)event->attr.sample_freq;
	if (event->metric->unit == UNIT_NANOSECONDS && !event->metric->is_duration)
		return milliseconds(event->attr.sample_period) ?: 1;
	return 1;
}

static void write_meta(struct json *json, const struct export_job *job)
{
	json__begin_object(json, "meta");
	json__integer(json, "version", GECKO_VERSION);
	json__integer(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json__string(json, "product", job->title);
	json__string(json, "importedFrom", "profiler");
	json__double(json, "interval",
		     interval_of(&job->profile->events.items[job->events.items[0]]));
	json__double(json, "startTime", milliseconds(job->recording.span.start));
	json__integer(json, "processType", 0);
	json__integer(json, "stackwalk", 1);
	json__bool(json, "symbolicated", true);
	json__bool(json, "usesOnlyOneStackType", true);
	json__begin_object(json, "sampleUnits");
	json__string(json, "time", "ms");
	json__string(json, "eventDelay", "ms");
	json__string(json, "threadCPUDelta", has_clock(job) ? "ns" : "variable CPU cycles");
	json__end_object(json);
	WRITE_NULLS(json, 0, "markerSchema");
	json__begin_array(json, "categories");
	write_category(json, "Other", "grey");
	write_category(json, "User", "yellow");
	write_category(json, "Kernel", "orange");
	json__end_array(json);
	json__end_object(json);
}

void export__firefox(const struct export_job *job, FILE *out)
{
	AUTO(json) struct json *json = json__new(out);
	struct document document = { json, job, job->profile, .naming = export_job__naming(job) };

	json__begin_object(json, NULL);
	write_meta(json, job);
	JSON_ARRAY(json, "threads", row, &job->events, write_threads_of(&document, *row));
	JSON_ARRAY(json, "libs", row, &document.libraries.entries,
		   write_library(&document, profile__dso(job->profile, row->key)));
	WRITE_NULLS(json, 0, "pages");
	json__end_object(json);
	u64_map__deinit(&document.libraries);
}
