#include "util/profile/trace-fields.h"

#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/profile/sample-context.h"

struct trace_field {
	struct attribute attribute; /* named "EVENT.FIELD" */
	const char *event; /* with its system, as the recording names it */
	const char *name;
};

static bool is_of_event(const struct attribute *attribute, const struct recorded_event *event)
{
	return !strcmp(((const struct trace_field *)attribute)->event, event->name);
}

static bool read_field(struct sample_context *context, struct attribute_value *value)
{
	const struct trace_field *field = (const struct trace_field *)value->attribute;
	struct trace_value read;

	if (!sample_context__field(context, field->name, &read))
		return false;
	value->text = read.text;
	value->number = read.text ? 0 : read.number;
	return true;
}

static const char *without_system(const char *event)
{
	return strchr(event, ':') ? strchr(event, ':') + 1 : event;
}

static void add_field(struct trace_fields *fields, const char *event, const char *name)
{
	struct trace_field *field = ARENA_NEW(&fields->arena, struct trace_field);
	AUTO_FREE char *key = mem__printf("%s.%s", without_system(event), name);
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	field->event = arena__strdup(&fields->arena, event);
	field->name = arena__strdup(&fields->arena, name);
	field->attribute = (struct attribute){ .key.kind = KEY_ATTRIBUTE,
					       .applies = is_of_event,
					       .read = read_field };
	field->attribute.key.name = arena__strdup(&fields->arena, text__printable(&scratch, key));
	field->attribute.key.heading = arena__strdup(&fields->arena,
						     text__printable(&scratch, name));
	vec__push(&fields->list, field);
}

static bool knows_event(const struct trace_fields *fields, const char *event)
{
	vec__for_each(field, &fields->list)
		if (!strcmp((*field)->event, event))
			return true;
	return false;
}

void trace_fields__add(struct trace_fields *fields, const struct header *header)
{
	AUTO(trace_formats) struct trace_formats *formats = NULL;

	/* Whoever decodes the samples says what is wrong with the formats. */
	if (!header->tracing_data ||
	    !succeeded(
		    trace_formats__new(header->tracing_data, header->tracing_data_size, &formats)))
		return;
	vec__for_each(event, &header->events) {
		AUTO_VEC struct string_vec names = { 0 };

		if (event->attr.type != PERF_TYPE_TRACEPOINT || knows_event(fields, event->name))
			continue;
		trace_formats__list_fields(formats, event->attr.config, &names);
		vec__for_each(name, &names)
			add_field(fields, event->name, *name);
	}
}

void trace_fields__deinit(struct trace_fields *fields)
{
	vec__free(&fields->list);
	arena__deinit(&fields->arena);
}

static bool answers_to(const struct trace_field *field, const char *typed)
{
	const char *dot = strrchr(typed, '.');

	if (!dot)
		return !strcmp(typed, field->name) || !strcmp(typed, "trace_fields");

	AUTO_FREE char *event = mem__strndup(typed, dot - typed);

	return (!strcmp(event, field->event) || !strcmp(event, without_system(field->event))) &&
	       (!strcmp(dot + 1, field->name) || !strcmp(dot + 1, "*"));
}

static struct error *no_such_field(const struct trace_fields *fields, const char *typed)
{
	SCOPED(strbuf) struct strbuf choices = { 0 };
	struct suggestion suggestion = { .typed = without_system(typed) };

	vec__for_each(field, &fields->list) {
		suggestion__consider(&suggestion, (*field)->attribute.key.name);
		strbuf__printf(&choices, "%s %s", choices.len ? "," : "the recording has",
			       (*field)->attribute.key.name);
	}
	return suggestion__error(&suggestion, "tracepoint field",
				 choices.len ? strbuf__text(&choices) :
					       "the recording has no tracepoints");
}

struct error *trace_fields__find(const struct trace_fields *fields, const char *typed,
				 struct attribute_list *found)
{
	const struct trace_field *first = NULL;

	vec__for_each(field, &fields->list) {
		if (!answers_to(*field, typed))
			continue;
		if (first && !strcmp(typed, first->name))
			return error__new("several events have a field '%s'; say which, as in '%s'",
					  typed, first->attribute.key.name);
		first = first ?: *field;
		attribute_list__add(found, &(*field)->attribute);
	}
	return !first && strchr(typed, '.') ? no_such_field(fields, typed) : NULL;
}
