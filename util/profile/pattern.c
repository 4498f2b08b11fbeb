#include "util/profile/pattern.h"

#include <wchar.h>
#include <wctype.h>

#include "util/base/text.h"

/* What follows a backslash is no letter, but a class such as \W. */
static bool has_capital(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t letter;

	for (bool is_escaped = false; *text; is_escaped = !is_escaped && letter == '\\') {
		size_t length = mbrtowc(&letter, text, strlen(text), &state);

		if (length > strlen(text))
			return false;
		if (!is_escaped && iswupper(letter))
			return true;
		text += length;
	}
	return false;
}

static bool add_expression(struct pattern *pattern, const char *text, int flags)
{
	if (regcomp(&pattern->expressions[pattern->count], text, flags))
		return false;
	pattern->count++;
	return true;
}

/* "operator()" and "operator|" are expressions too, but would match far more than was meant. */
static void add_as_expression(struct pattern *pattern, const char *text, int flags)
{
	SCOPED(strbuf) struct strbuf posix = { 0 };

	if (strstr(text, "()"))
		return;
	for (const char *at = text; *at; at += *at == '\\' && at[1] ? 2 : 1) {
		if (text__starts_with(at,
				      "\\d")) /* the one common class that the C library lacks */
			strbuf__puts(&posix, "[0-9]");
		else
			strbuf__add(&posix, at, *at == '\\' && at[1] ? 2 : 1);
	}
	if (add_expression(pattern, strbuf__text(&posix), flags) && *text != '^' &&
	    !regexec(&pattern->expressions[pattern->count - 1], "", 0, NULL, 0))
		regfree(&pattern->expressions[--pattern->count]);
}

void pattern__init(struct pattern *pattern, const char *text)
{
	SCOPED(strbuf) struct strbuf trimmed = { 0 }, quoted = { 0 };

	*pattern = (struct pattern){ .wants_paths = strchr(text, '/') };
	strbuf__puts(&trimmed, text + strspn(text, " \t"));
	while (trimmed.len && strchr(" \t", *vec__last(&trimmed)))
		trimmed.len--;
	if (!trimmed.len)
		return;
	vec__for_each(byte, &trimmed)
		strbuf__printf(&quoted, strchr("$()*+.?[\\^{|", *byte) ? "\\%c" : "%c", *byte);
	text = strbuf__text(&trimmed);

	int flags = REG_EXTENDED | REG_NOSUB | (has_capital(text) ? 0 : REG_ICASE);

	add_expression(pattern, strbuf__text(&quoted), flags);
	add_as_expression(pattern, text, flags);
}

void pattern__deinit(struct pattern *pattern)
{
	while (pattern->count)
		regfree(&pattern->expressions[--pattern->count]);
}

bool pattern__matches(const struct pattern *pattern, const char *text)
{
	for (size_t i = 0; text && *text && i < pattern->count; i++)
		if (!regexec(&pattern->expressions[i], text, 0, NULL, 0))
			return true;
	return false;
}

bool pattern__matches_function(const struct pattern *pattern, const char *name, const char *dso,
			       const char *file)
{
	return pattern__matches(pattern, name) || pattern__matches(pattern, dso) ||
	       pattern__matches(pattern,
				file && !pattern->wants_paths ? text__basename(file) : file);
}
