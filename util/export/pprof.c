/* pprof's profile.proto, gzipped. Ids are our handles plus one, since 0 means none. */
#include "util/base/gzip.h"
#include "util/event/name.h"
#include "util/export/export.h"
#include "util/export/protobuf.h"

/* The field numbers of each message. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	TIME = 9,
	DURATION,
	PERIOD_TYPE,
	PERIOD
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

/* What the locations in one dso have in common. */
struct mapping_use {
	uint64_t limit; /* past the highest offset; 0 if there is no location */
	bool lacks_a_name, has_lines;
};

struct encoder {
	struct profile *profile;
	size_t event_count; /* each has two values, which are 0 in the samples of the others */
	const struct naming *naming;
	struct intern_table strings;
	struct u64_map functions; /* numbers function and file */
	bool *frame_is_used;
	struct mapping_use *mappings; /* by dso */
	struct strbuf out, message, part; /* the profile, a message in it, and one in that */
	FILE *file;
};

/* A gzip file may have several members. Only a profile that is larger than this needs that. */
enum { MOST_HELD_BYTES = 1 << 24 };

static void flush(struct encoder *encoder)
{
	SCOPED(strbuf) struct strbuf packed = { 0 };

	gzip__compress(encoder->out.items, encoder->out.len, &packed);
	fwrite(packed.items, 1, packed.len, encoder->file);
	strbuf__clear(&encoder->out);
}

static uint32_t string_of(struct encoder *encoder, const char *text)
{
	return intern_table__add_string(&encoder->strings, text ?: "");
}

static void put_type(struct encoder *encoder, unsigned int field, const char *name,
		     const char *unit)
{
	put_number(&encoder->message, TYPE_NAME, string_of(encoder, name));
	put_number(&encoder->message, TYPE_UNIT, string_of(encoder, unit));
	put_message(&encoder->out, field, &encoder->message);
}

/* The names that Go gave to a heap's values, and that stores and viewers know. */
static const struct heap_type {
	enum made_up_event event;
	const char *blocks, *bytes;
} heap_types[] = {
	{ MADE_UP_HEAP_ALLOCATED, "alloc_objects", "alloc_space" },
	{ MADE_UP_HEAP_PEAK, "inuse_objects", "inuse_space" },
	{ MADE_UP_HEAP_LEAKED, "inuse_objects", "inuse_space" },
};

static const struct heap_type *heap_type_of(const struct metric *metric)
{
	array__for_each(type, heap_types)
		if (type->event == metric->event)
			return type;
	return NULL;
}

bool pprof__prefers(const struct profile_event *event)
{
	return heap_type_of(event->metric) && event->metric->event != MADE_UP_HEAP_PEAK;
}

/* Fleet stores know CPU time as "cpu", whichever clock measured it. Others go by their event. */
const char *pprof__type_name(const struct profile_event *event, const struct metric *metric)
{
	if (heap_type_of(metric))
		return heap_type_of(metric)->bytes;
	return metric->weigh || event_attr__is_clock(&event->attr) ? metric->name : event->name;
}

static void put_period(struct encoder *encoder, const struct profile_event *event)
{
	put_type(encoder, PERIOD_TYPE,
		 heap_type_of(event->metric) ? "space" : pprof__type_name(event, event->metric),
		 unit__name(event->metric->unit));
	put_number(&encoder->out, PERIOD, event->total.period / MAX(event->total.samples, 1));
}

static void put_label(struct encoder *encoder, const char *key, unsigned int field, uint64_t value)
{
	put_number(&encoder->part, LABEL_KEY, string_of(encoder, key));
	put_number(&encoder->part, field, value);
	put_message(&encoder->message, SAMPLE_LABEL, &encoder->part);
}

/* All are text, as pprof drops a label whose number is 0. */
static void put_attributes(struct encoder *encoder, const struct tally *tally)
{
	struct attribute_values values = profile__values(encoder->profile, tally->key.values);
	struct sort_subject subject = { encoder->profile, tally->key, NO_HANDLE, NO_HANDLE };

	vec__for_each(value, &values) {
		SCOPED(strbuf) struct strbuf text = { 0 };

		export__format_key(&value->attribute->key, &subject, &text);
		put_label(encoder, value->attribute->key.name, LABEL_STRING,
			  string_of(encoder, strbuf__text(&text)));
	}
}

/* @values are those of the job's event number @place. */
static void put_sample(struct encoder *encoder, const struct tally *tally, size_t place,
		       const uint64_t values[2])
{
	const struct task *task = &encoder->profile->tasks.items[tally->key.task];
	struct stack stack = profile__stack_at(encoder->profile, tally->key.stack);

	for (uint32_t i = 0; i < stack.depth; i++) {
		put_varint(&encoder->part, stack__frame(stack, i) + 1);
		encoder->frame_is_used[stack__frame(stack, i)] = true;
	}
	put_message(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);
	for (size_t i = 0; i < 2 * encoder->event_count; i++)
		put_varint(&encoder->part, i / 2 == place ? values[i % 2] : 0);
	put_message(&encoder->message, SAMPLE_VALUES, &encoder->part);
	put_label(encoder, "thread", LABEL_STRING, string_of(encoder, task->comm));
	put_label(encoder, "pid", LABEL_NUMBER, task->pid);
	put_label(encoder, "tid", LABEL_NUMBER, task->tid);
	put_attributes(encoder, tally);
	put_message(&encoder->out, SAMPLE, &encoder->message);
	if (encoder->out.len > MOST_HELD_BYTES)
		flush(encoder);
}

/* Its values are a count, of samples or of blocks, and then its amount. */
static void put_event(struct encoder *encoder, const struct export_job *job, size_t place)
{
	const struct profile_event *event = &job->profile->events.items[job->events.items[place]];
	const struct heap_type *heap = heap_type_of(event->metric);
	AUTO(table) struct table *table = export_job__table(job, job->events.items[place]);

	put_type(encoder, SAMPLE_TYPE, heap ? heap->blocks : "samples", unit__name(UNIT_COUNT));
	put_type(encoder, SAMPLE_TYPE, pprof__type_name(event, table->metric),
		 unit__name(table->metric->unit));
	table__for_each_tally(i, table) {
		const struct tally *tally = &job->profile->tallies.items[i];
		const uint64_t values[] = { heap ? tally->weight.second : tally->weight.samples,
					    table__value(table, &tally->weight) };

		put_sample(encoder, tally, place, values);
	}
}

/* pprof keeps the file with the function, not with the line. */
static uint32_t function_id(struct encoder *encoder, const struct site *site)
{
	const struct function *function = profile__function(encoder->profile, site->function);
	uint32_t file = string_of(encoder, site->file), known = encoder->functions.entries.len;
	uint32_t id = u64_map__number(&encoder->functions, (uint64_t)site->function << 32 | file) +
		      1;
	SCOPED(strbuf) struct strbuf message = { 0 };

	if (id <= known)
		return id;

	const char *system_name = profile__keep(encoder->profile, function->mangled ?: "");

	put_number(&message, FUNCTION_ID, id);
	put_number(&message, FUNCTION_NAME, string_of(encoder, function->name));
	/* Where the two names are equal, pprof assumes C++ and cuts out what is in brackets. */
	if (strcmp(system_name, function->name))
		put_number(&message, FUNCTION_SYSTEM_NAME, string_of(encoder, system_name));
	put_number(&message, FUNCTION_FILE, file);
	put_message(&encoder->out, FUNCTION, &message);
	return id;
}

static void put_location(struct encoder *encoder, uint32_t handle)
{
	const struct frame *frame = &encoder->profile->frames.items[handle];
	struct frame_sites sites = encoder->naming->frames.items[handle];

	put_number(&encoder->message, LOCATION_ID, handle + 1);
	if (frame->dso != NO_HANDLE) {
		struct mapping_use *use = &encoder->mappings[frame->dso];
		const struct site *host = profile__site(encoder->profile,
							sites.sites[sites.count - 1]);

		put_number(&encoder->message, LOCATION_MAPPING, frame->dso + 1);
		use->limit = MAX(use->limit, frame->offset + 1);
		use->lacks_a_name |= !profile__function(encoder->profile, host->function)->mangled;
		use->has_lines |= host->line != 0;
	}
	put_number(&encoder->message, LOCATION_ADDRESS, frame->offset);
	for (uint32_t level = 0; level < sites.count; level++) {
		const struct site *site = profile__site(encoder->profile, sites.sites[level]);

		if (function__is_address(profile__function(encoder->profile, site->function)))
			continue;
		put_number(&encoder->part, LINE_FUNCTION, function_id(encoder, site));
		put_number(&encoder->part, LINE_NUMBER, site->line);
		put_message(&encoder->message, LOCATION_LINE, &encoder->part);
	}
	put_message(&encoder->out, LOCATION, &encoder->message);
}

/* A dso may have been mapped at many addresses, so each is given as if it were mapped at 0. */
static void put_mapping(struct encoder *encoder, struct dso *dso)
{
	const struct mapping_use *use = &encoder->mappings[dso__id(dso)];
	struct strbuf *message = &encoder->message;

	put_number(message, MAPPING_ID, dso__id(dso) + 1);
	put_number(message, MAPPING_LIMIT, use->limit);
	put_number(message, MAPPING_FILE,
		   string_of(encoder, profile__keep(encoder->profile, dso__path(dso))));
	put_number(message, MAPPING_BUILD_ID,
		   string_of(encoder, build_id__text(dso__build_id(dso)).hex));
	/* Any of these flags keeps a reader from looking for the names that we lack. */
	put_number(message, MAPPING_HAS_FUNCTIONS, !use->lacks_a_name);
	for (unsigned int field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
		put_number(message, field, !use->lacks_a_name && use->has_lines);
	put_message(&encoder->out, MAPPING, message);
}

/* pprof takes the first mapping for the program's, and a program is mapped before its libraries. */
static void put_mappings(struct encoder *encoder)
{
	const struct dsos *dsos = encoder->profile->dsos;

	for (int files = true; files >= false; files--)
		for (uint32_t id = 0; id < dsos__count(dsos); id++)
			if (encoder->mappings[id].limit &&
			    (dso__kind(dsos__at(dsos, id)) == DSO_FILE) == files)
				put_mapping(encoder, dsos__at(dsos, id));
}

void export__pprof(const struct export_job *job, FILE *out)
{
	struct profile *profile = job->profile;
	AUTO_FREE bool *used = NEW_ARRAY(bool, profile->frames.len);
	AUTO_FREE struct mapping_use *mappings = NEW_ARRAY(struct mapping_use,
							   dsos__count(profile->dsos));
	struct encoder encoder = { profile,
				   job->events.len,
				   export_job__naming(job),
				   .frame_is_used = used,
				   .mappings = mappings,
				   .file = out };

	string_of(&encoder, ""); /* must come first */
	put_period(&encoder, &profile->events.items[job->events.items[0]]);
	put_number(&encoder.out, TIME, job->recording.span.start);
	put_number(&encoder.out, DURATION, job->recording.span.end - job->recording.span.start);
	for (size_t place = 0; place < job->events.len; place++)
		put_event(&encoder, job, place);
	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		if (used[frame])
			put_location(&encoder, frame);
	put_mappings(&encoder);
	vec__for_each(string, &encoder.strings.items)
		put_bytes(&encoder.out, STRING, string->bytes, string->size);
	flush(&encoder);

	intern_table__deinit(&encoder.strings);
	u64_map__deinit(&encoder.functions);
	strbuf__deinit(&encoder.out);
	strbuf__deinit(&encoder.message);
	strbuf__deinit(&encoder.part);
}
