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

void span_arguments__format(struct trace_formats *formats, uint64_t config, const void *raw,
			    size_t size, struct strbuf *out)
{
	AUTO_VEC struct string_vec names = { 0 };
	struct trace_value value;

	trace_formats__list_fields(formats, config, &names);
	for (size_t i = HIDDEN_FIELDS; i < names.len; i++) {
		bool is_guess = text__ends_with(names.items[i], GUESSED_TEXT_SUFFIX) &&
				i + 1 < names.len;

		if (!trace_formats__read_field(formats, config, raw, size, names.items[i],
					       &value) ||
		    (is_guess && !looks_like_text(value.text ?: "")))
			continue;
		i += is_guess;
		strbuf__printf(out, "%s%s=", out->len ? " " : "", names.items[i]);
		if (!value.text)
			strbuf__printf(out, "%" PRId64, value.number);
		else if (value.number || !strcmp(value.text, "0x0") ||
			 !strcmp(value.text, UNREAD_STRING))
			strbuf__puts(out, value.text);
		else
			strbuf__printf(out, "\"%s\"", value.text);
	}
}
