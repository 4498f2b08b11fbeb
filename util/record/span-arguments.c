#include "util/record/span-arguments.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/record/span-definition.h"

enum {
	/* The probe's address comes first. */
	HIDDEN_FIELDS = 1 + sizeof(struct span_fields) / sizeof(uint64_t),
	/* Much that is no string starts with a few bytes that could be letters. */
	SHORTEST_GUESS = 3,
};

static bool looks_like_text(const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	AUTO_FREE char *one_line = mem__strdup(text);

	for (char *blank = one_line; (blank = strpbrk(blank, "\t\r\n"));)
		*blank = ' ';
	return strlen(text) >= SHORTEST_GUESS && text__printable(&scratch, one_line) == one_line;
}

static bool is_unread(const struct trace_value *value)
{
	return value->text && !strcmp(value->text, UNREAD_STRING);
}

/* Whether the field @name is only a second look at the next, and whether that is worth showing. */
static bool stands_for_next(const char *name, const struct trace_value *value, bool *is_shown)
{
	if (!text__ends_with(name, GUESSED_TEXT_SUFFIX))
		return false;
	*is_shown = value->text && !is_unread(value) && looks_like_text(value->text);
	return true;
}

static void add_value(const struct trace_value *value, struct strbuf *out)
{
	if (!value->text)
		strbuf__printf(out, "%" PRId64, value->number);
	else if (value->number || !strcmp(value->text, "0x0") || is_unread(value))
		strbuf__puts(out, value->text);
	else
		strbuf__printf(out, "\"%s\"", value->text);
}

void span_arguments__format(struct trace_formats *formats, uint64_t config, const void *raw,
			    size_t size, struct strbuf *out)
{
	AUTO_VEC struct string_vec names = { 0 };
	struct trace_value value;

	trace_formats__list_fields(formats, config, &names);
	for (size_t i = HIDDEN_FIELDS; i < names.len; i++) {
		bool is_shown = true;

		if (!trace_formats__read_field(formats, config, raw, size, names.items[i], &value))
			continue;
		if (i + 1 < names.len && stands_for_next(names.items[i], &value, &is_shown))
			i += is_shown;
		if (!is_shown)
			continue;
		strbuf__printf(out, "%s%s=", out->len ? " " : "", names.items[i]);
		add_value(&value, out);
	}
}
