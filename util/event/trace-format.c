#include "util/event/trace-format.h"

#include <event-parse.h>
#include <limits.h>

#include "util/event/read-checks.h"
#include "util/event/tracing-data.h"

enum {
	/* Zeros after a sample's data, which end a string that lacks its own. */
	DATA_PADDING = 8,
};

struct trace_formats {
	struct tep_handle *tep;
	struct trace_seq text;
	struct strbuf data;
	kernel_function_finder *find_function;
	void *finder_context;
};

struct error *trace_formats__new(const void *data, size_t size, struct trace_formats **result)
{
	AUTO(trace_formats) struct trace_formats *formats = NEW(struct trace_formats);

	tep_set_loglevel(TEP_LOG_NONE);
	formats->tep = mem__check(tep_alloc());
	trace_seq_init(&formats->text);
	TRY(tracing_data__parse(data, size, formats->tep));
	*result = TAKE(formats);
	return NULL;
}

void trace_formats__free(struct trace_formats *formats)
{
	if (!formats)
		return;
	tep_free(formats->tep);
	trace_seq_destroy(&formats->text);
	strbuf__deinit(&formats->data);
	free(formats);
}

static struct tep_event *find_event(struct trace_formats *formats, uint64_t config)
{
	return config <= INT_MAX ? tep_find_event(formats->tep, (int)config) : NULL;
}

char *trace_formats__name(struct trace_formats *formats, uint64_t config)
{
	const struct tep_event *event = find_event(formats, config);

	return event ? mem__printf("%s:%s", event->system, event->name) : NULL;
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct trace_formats *formats = context;
	uint64_t start = *address;
	const char *name = formats->find_function(formats->finder_context, &start);

	*address = start;
	*module = NULL;
	return (char *)name;
}

void trace_formats__set_finder(struct trace_formats *formats, kernel_function_finder *find,
			       void *context)
{
	formats->find_function = find;
	formats->finder_context = context;
	tep_set_function_resolver(formats->tep, resolve_function, formats);
}

/* libtraceevent trusts a sample to hold what its format promises, so we check first. */
static bool fields_fit(struct tep_handle *tep, const struct tep_format_field *field,
		       const char *data, size_t size)
{
	for (; field; field = field->next) {
		size_t end = (size_t)field->offset + field->size;

		if (field->offset < 0 || field->size < 0 || end > size)
			return false;
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;

		uint64_t place = tep_read_number(tep, data + field->offset, field->size);
		size_t base = field->flags & TEP_FIELD_IS_RELATIVE ? end : 0;

		if (base + (place & DYNAMIC_OFFSET_MASK) + (place >> DYNAMIC_LENGTH_SHIFT) > size)
			return false;
	}
	return true;
}

static bool record_fits(struct tep_event *event, struct tep_record *record)
{
	return fields_fit(event->tep, event->format.common_fields, record->data, record->size) &&
	       fields_fit(event->tep, event->format.fields, record->data, record->size) &&
	       tep_find_event_by_record(event->tep, record) == event;
}

/* A probe gives a string that it could not read no length at all, not even that of its zero. */
static void mark_unread_strings(struct strbuf *data, const struct tep_event *event,
				struct tep_record *record)
{
	uint32_t mark = data->len | sizeof(UNREAD_STRING) << DYNAMIC_LENGTH_SHIFT;
	const struct tep_format_field *first = event->format.fields;

	if (!first || strncmp(first->name ?: "", "__probe_", strlen("__probe_")) != 0 ||
	    data->len > DYNAMIC_OFFSET_MASK ||
	    tep_is_file_bigendian(event->tep) != tep_is_local_bigendian(event->tep))
		return;
	for (const struct tep_format_field *field = first; field; field = field->next) {
		char *place = data->items + field->offset;

		if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size == sizeof(mark) &&
		    !(tep_read_number(event->tep, place, field->size) >> DYNAMIC_LENGTH_SHIFT))
			memcpy(place, &mark, sizeof(mark));
	}
	strbuf__add(data, UNREAD_STRING, sizeof(UNREAD_STRING));
	*record = (struct tep_record){ .data = data->items, .size = (int)data->len };
}

/* Copies a sample's data for libtraceevent. False if it is not of @event, which may be NULL. */
static bool load(struct trace_formats *formats, struct tep_event *event, const void *raw,
		 size_t size, struct tep_record *record)
{
	strbuf__clear(&formats->data);
	strbuf__add(&formats->data, raw, size);
	vec__extend(&formats->data, DATA_PADDING);
	*record = (struct tep_record){ .data = formats->data.items, .size = (int)size };
	trace_seq_reset(&formats->text);
	if (!event || !record_fits(event, record))
		return false;
	mark_unread_strings(&formats->data, event, record);
	return true;
}

static char *print_record(struct trace_formats *formats, struct tep_record *record)
{
	tep_print_event(formats->tep, &formats->text, record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&formats->text);
	return formats->text.buffer;
}

void trace_formats__print(struct trace_formats *formats, uint64_t config, const void *raw,
			  size_t size, struct strbuf *out)
{
	struct tep_event *event = find_event(formats, config);
	struct tep_record record;

	if (load(formats, event, raw, size, &record))
		read_checks__apply(event, raw, print_record(formats, &record), out);
	else
		strbuf__puts(out, event ? "[damaged tracepoint data]" : "[unknown tracepoint]");
}

bool trace_formats__erase_checks(struct trace_formats *formats, uint64_t config, const void *raw,
				 size_t size, struct strbuf *copy)
{
	const struct tep_event *event = find_event(formats, config);
	const struct tep_format_field *field = event ? event->format.fields : NULL;

	while (field && !tep_field__is_read_check(field))
		field = field->next;
	if (!field || !fields_fit(event->tep, field, raw, size))
		return false;
	strbuf__clear(copy);
	strbuf__add(copy, raw, size);
	for (; field && tep_field__is_read_check(field); field = field->next) {
		uint32_t place = tep_read_number(event->tep, copy->items + field->offset,
						 field->size);

		memset(copy->items + (place & DYNAMIC_OFFSET_MASK), 0,
		       place >> DYNAMIC_LENGTH_SHIFT);
	}
	return true;
}

void trace_formats__list_fields(struct trace_formats *formats, uint64_t config,
				struct string_vec *names)
{
	const struct tep_event *event = find_event(formats, config);

	for (struct tep_format_field *field = event ? event->format.fields : NULL; field;
	     field = field->next)
		if (field->name && !tep_field__is_read_check(field))
			vec__push(names, field->name);
}

/* What follows "NAME=" in @text, where that starts a word; or NULL. */
static char *after_label(char *text, const char *name)
{
	size_t length = strlen(name);

	for (char *at = text; length && at && (at = strstr(at, name)); at++)
		if ((at == text || at[-1] == ' ') && at[length] == '=')
			return at + length + 1;
	return NULL;
}

static bool has_own_spelling(const struct tep_format_field *field)
{
	const char *conversion = after_label(field->event->print_fmt.format, field->name);

	return conversion && !strchr("diu", conversion[strspn(conversion, "%0123456789hlLz")]);
}

static const char *read_spelled(struct trace_formats *formats, const struct tep_format_field *field,
				struct tep_record *record)
{
	char *text = after_label(print_record(formats, record), field->name);

	if (text)
		text[strcspn(text, " ")] = '\0';
	return text;
}

/* A string, or an array as its bytes in hexadecimal. */
static const char *read_bytes(struct trace_formats *formats, const struct tep_format_field *field,
			      struct tep_record *record)
{
	int length = 0;
	const uint8_t *bytes = tep_get_field_raw(NULL, field->event, field->name, record, &length,
						 false);

	if (bytes && field->flags & TEP_FIELD_IS_STRING)
		trace_seq_printf(&formats->text, "%.*s", length, (const char *)bytes);
	else
		for (int i = 0; bytes && i < length; i++)
			trace_seq_printf(&formats->text, "%02x", bytes[i]);
	trace_seq_terminate(&formats->text);
	return formats->text.buffer;
}

bool trace_formats__read_field(struct trace_formats *formats, uint64_t config, const void *raw,
			       size_t size, const char *name, struct trace_value *value)
{
	struct tep_event *event = find_event(formats, config);
	struct tep_format_field *field = event ? tep_find_field(event, name) : NULL;
	struct tep_record record;
	unsigned long long number;

	*value = (struct trace_value){ 0 };
	if (!field || !load(formats, event, raw, size, &record))
		return false;
	if (tep_field__is_unread(field, raw)) {
		value->text = UNREAD_STRING;
		return true;
	}
	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
	    tep_read_number_field(field, record.data, &number)) {
		value->text = read_bytes(formats, field, &record);
		return true;
	}

	int spare_bits = field->flags & TEP_FIELD_IS_SIGNED ? 64 - CHAR_BIT * field->size : 0;

	value->number = (int64_t)(number << spare_bits) >> spare_bits;
	/* An unsigned number that is too large for ours would turn negative. */
	if (has_own_spelling(field) || (value->number < 0 && !(field->flags & TEP_FIELD_IS_SIGNED)))
		value->text = read_spelled(formats, field, &record);
	return true;
}
