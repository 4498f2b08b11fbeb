#include "util/event/read-checks.h"

#include "util/base/text.h"
#include "util/event/trace-format.h"

bool tep_field__is_read_check(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_DYNAMIC && field->name && field->name[0] == '_' &&
	       text__ends_with(field->name, READ_CHECK_SUFFIX);
}

bool tep_field__is_unread(const struct tep_format_field *field, const char *data)
{
	const struct tep_format_field *check = field;
	unsigned long distance = 0;

	for (; check && !tep_field__is_read_check(check); check = check->next)
		distance++;
	for (; check && tep_field__is_read_check(check); check = check->next)
		if (strtoul(check->name + 1, NULL, 10) == distance)
			return !(tep_read_number(field->event->tep, data + check->offset,
						 check->size) >>
				 DYNAMIC_LENGTH_SHIFT);
	return false;
}

/* Where " NAME=" next starts, or else the end of @text. */
static const char *find_label(const char *text, const struct tep_format_field *field)
{
	AUTO_FREE char *label = mem__printf(" %s=", field->name ?: "");

	return strstr(text, label) ?: text + strlen(text);
}

void read_checks__apply(const struct tep_event *event, const char *data, const char *text,
			struct strbuf *out)
{
	const struct tep_format_field *field = event->format.fields;

	for (; field && !tep_field__is_read_check(field); field = field->next) {
		if (!tep_field__is_unread(field, data))
			continue;

		const char *label = find_label(text, field);

		strbuf__add(out, text, label - text);
		strbuf__printf(out, " %s=" UNREAD_STRING, field->name);
		text = *label ? strchrnul(label + 1, ' ') : label;
	}
	strbuf__add(out, text, field ? (size_t)(find_label(text, field) - text) : strlen(text));
}
