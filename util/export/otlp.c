/*
 * OpenTelemetry's profiles, v1development as of opentelemetry-proto 1.10. All but the samples lies
 * in the tables of a dictionary, each of which starts with an empty item.
 */
#include "util/export/otlp.h"

#include "util/base/gzip.h"
#include "util/export/protobuf.h"

/* The field numbers of each message. */
enum { REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY };
enum { RESOURCE = 1, SCOPE_PROFILES };
enum { RESOURCE_ATTRIBUTE = 1 };
enum { SCOPE = 1, PROFILE };
enum { SCOPE_NAME = 1 };
enum { SAMPLE_TYPE = 1, SAMPLE, TIME, DURATION, PERIOD_TYPE, PERIOD };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES, SAMPLE_VALUES = 4 };
enum { MAPPINGS = 1, LOCATIONS, FUNCTIONS, LINKS, STRINGS, ATTRIBUTES, STACKS, TABLES_END };
enum { MAPPING_LIMIT = 2, MAPPING_FILE = 4, MAPPING_ATTRIBUTES };
enum { LOCATION_MAPPING = 1, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 1, FUNCTION_FILE = 3 };
enum { STACK_LOCATIONS = 1 };
enum { PAIR_KEY = 1, PAIR_VALUE };
enum { VALUE_TEXT = 1, VALUE_NUMBER = 3 };

struct otlp_encoder {
	struct profile *profile;
	const struct naming *naming;
	struct intern_table tables[TABLES_END]; /* of encoded items, by the dictionary's fields */
	struct u64_map location_by_frame;
};

#define MESSAGE SCOPED(strbuf) struct strbuf

static uint32_t index_of(struct otlp_encoder *encoder, int table, struct strbuf *item)
{
	return intern_table__add(&encoder->tables[table], strbuf__text(item), item->len);
}

static uint32_t string_of(struct otlp_encoder *encoder, const char *text)
{
	return intern_table__add_string(&encoder->tables[STRINGS], text ?: "");
}

static void put_text(struct strbuf *out, unsigned int field, const char *text)
{
	put_bytes(out, field, text, strlen(text));
}

/* Its value is @text, or @number if that is NULL. */
static uint32_t attribute_of(struct otlp_encoder *encoder, const char *key, const char *text,
			     uint64_t number)
{
	MESSAGE pair = { 0 }, value = { 0 };

	if (text)
		put_text(&value, VALUE_TEXT, text);
	else
		put_number(&value, VALUE_NUMBER, number);
	put_number(&pair, PAIR_KEY, string_of(encoder, key));
	put_message(&pair, PAIR_VALUE, &value);
	return index_of(encoder, ATTRIBUTES, &pair);
}

/* A dso may have been mapped at many addresses, so each is given as if it were mapped at 0. */
static uint32_t mapping_of(struct otlp_encoder *encoder, struct dso *dso)
{
	MESSAGE mapping = { 0 };

	put_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	put_number(&mapping, MAPPING_FILE,
		   string_of(encoder, profile__keep(encoder->profile, dso__path(dso))));
	if (dso__build_id(dso)->size)
		put_number(&mapping, MAPPING_ATTRIBUTES,
			   attribute_of(encoder, "process.executable.build_id.gnu",
					build_id__text(dso__build_id(dso)).hex, 0));
	return index_of(encoder, MAPPINGS, &mapping);
}

static void put_line(struct otlp_encoder *encoder, struct strbuf *location, const struct site *site)
{
	const struct function *named = profile__function(encoder->profile, site->function);
	MESSAGE function = { 0 }, line = { 0 };

	if (function__is_address(named))
		return;
	put_number(&function, FUNCTION_NAME, string_of(encoder, named->name));
	put_number(&function, FUNCTION_FILE, string_of(encoder, site->file));
	put_number(&line, LINE_FUNCTION, index_of(encoder, FUNCTIONS, &function));
	put_number(&line, LINE_NUMBER, site->line);
	put_message(location, LOCATION_LINE, &line);
}

static uint32_t location_of(struct otlp_encoder *encoder, uint32_t handle)
{
	const struct frame *frame = &encoder->profile->frames.items[handle];
	struct frame_sites sites = encoder->naming->frames.items[handle];
	uint64_t *known = u64_map__at(&encoder->location_by_frame, handle);
	MESSAGE location = { 0 };

	if (*known)
		return *known;
	if (frame->dso != NO_HANDLE)
		put_number(&location, LOCATION_MAPPING,
			   mapping_of(encoder, dsos__at(encoder->profile->dsos, frame->dso)));
	put_number(&location, LOCATION_ADDRESS, frame->offset);
	for (uint32_t level = 0; level < sites.count; level++)
		put_line(encoder, &location, profile__site(encoder->profile, sites.sites[level]));
	return *known = index_of(encoder, LOCATIONS, &location);
}

static uint32_t stack_of(struct otlp_encoder *encoder, const struct tally *tally)
{
	struct stack stack = profile__stack_at(encoder->profile, tally->key.stack);
	MESSAGE message = { 0 }, locations = { 0 };

	for (uint32_t i = 0; i < stack.depth; i++)
		put_varint(&locations, location_of(encoder, stack__frame(stack, i)));
	put_message(&message, STACK_LOCATIONS, &locations);
	return index_of(encoder, STACKS, &message);
}

static void put_sample(struct otlp_encoder *encoder, struct strbuf *out, const struct tally *tally,
		       uint64_t amount)
{
	const struct task *task = &encoder->profile->tasks.items[tally->key.task];
	struct attribute_values values = profile__values(encoder->profile, tally->key.values);
	struct sort_subject subject = { encoder->profile, tally->key, NO_HANDLE, NO_HANDLE };
	MESSAGE sample = { 0 }, list = { 0 };

	put_number(&sample, SAMPLE_STACK, stack_of(encoder, tally));
	put_varint(&list, attribute_of(encoder, "thread.name", task->comm, 0));
	put_varint(&list, attribute_of(encoder, "thread.id", NULL, task->tid));
	put_varint(&list, attribute_of(encoder, "process.pid", NULL, task->pid));
	vec__for_each(value, &values) {
		const struct sort_key *key = &value->attribute->key;
		SCOPED(strbuf) struct strbuf text = { 0 };

		export__format_key(key, &subject, &text);
		put_varint(&list, attribute_of(encoder, key->name, strbuf__text(&text), 0));
	}
	put_message(&sample, SAMPLE_ATTRIBUTES, &list);
	put_varint(&list, amount);
	put_message(&sample, SAMPLE_VALUES, &list);
	put_message(out, SAMPLE, &sample);
}

static void put_type(struct otlp_encoder *encoder, struct strbuf *out, unsigned int field,
		     const struct profile_event *event)
{
	MESSAGE type = { 0 };

	put_number(&type, TYPE_NAME, string_of(encoder, pprof__type_name(event, event->metric)));
	put_number(&type, TYPE_UNIT, string_of(encoder, unit__name(event->metric->unit)));
	put_message(out, field, &type);
}

static void put_profile(struct otlp_encoder *encoder, struct strbuf *out,
			const struct export_job *job, uint32_t number)
{
	AUTO(table) struct table *table = export_job__table(job, number);
	const struct profile_event *event = table__event(table);
	MESSAGE profile = { 0 };

	put_type(encoder, &profile, SAMPLE_TYPE, event);
	table__for_each_tally(i, table) {
		const struct tally *tally = &job->profile->tallies.items[i];

		put_sample(encoder, &profile, tally, table__value(table, &tally->weight));
	}
	put_fixed64(&profile, TIME, job->recording.span.start);
	put_number(&profile, DURATION, job->recording.span.end - job->recording.span.start);
	put_type(encoder, &profile, PERIOD_TYPE, event);
	put_number(&profile, PERIOD, event->total.period / MAX(event->total.samples, 1));
	put_message(out, PROFILE, &profile);
}

static void put_resource(struct strbuf *out, const struct profile_labels *labels)
{
	MESSAGE resource = { 0 }, pair = { 0 }, value = { 0 };

	vec__for_each(label, labels) {
		put_text(&pair, PAIR_KEY,
			 strcmp(label->key, SERVICE_LABEL) ? label->key : "service.name");
		put_text(&value, VALUE_TEXT, label->value);
		put_message(&pair, PAIR_VALUE, &value);
		put_message(&resource, RESOURCE_ATTRIBUTE, &pair);
	}
	put_message(out, RESOURCE, &resource);
}

void otlp__encode(const struct export_job *job, const struct profile_labels *labels,
		  struct strbuf *out)
{
	struct otlp_encoder encoder = { job->profile, .naming = export_job__naming(job) };
	MESSAGE request = { 0 }, by_resource = { 0 }, by_scope = { 0 }, part = { 0 };

	for (int table = MAPPINGS; table < TABLES_END; table++)
		intern_table__add_string(&encoder.tables[table], "");
	put_text(&part, SCOPE_NAME, "profiler");
	put_message(&by_scope, SCOPE, &part);
	vec__for_each(event, &job->events)
		put_profile(&encoder, &by_scope, job, *event);
	put_resource(&by_resource, labels);
	put_message(&by_resource, SCOPE_PROFILES, &by_scope);
	put_message(&request, REQUEST_RESOURCE_PROFILES, &by_resource);

	for (int table = MAPPINGS; table < TABLES_END; table++) {
		vec__for_each(item, &encoder.tables[table].items)
			put_bytes(&part, table, item->bytes, item->size);
		intern_table__deinit(&encoder.tables[table]);
	}
	put_message(&request, REQUEST_DICTIONARY, &part);
	gzip__compress(request.items, request.len, out);
	u64_map__deinit(&encoder.location_by_frame);
}
