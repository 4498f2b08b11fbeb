#include "util/probe/spec.h"

#include <ctype.h>

#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/probe/name.h"

#define BLANKS " \t\n\v\f\r"

struct spec_scanner {
	const char *at;
	struct arena *strings;
};

static bool accept(struct spec_scanner *scanner, const char *token)
{
	bool found = text__starts_with(scanner->at, token);

	if (found)
		scanner->at += strlen(token);
	return found;
}

static const char *take(struct spec_scanner *scanner, size_t length)
{
	scanner->at += length;
	return arena__strndup(scanner->strings, scanner->at - length, length);
}

static void skip_blanks(struct spec_scanner *scanner)
{
	scanner->at += strspn(scanner->at, BLANKS);
}

static struct error *expected(const struct spec_scanner *scanner, const char *what)
{
	if (!*scanner->at)
		return error__new("expected %s at the end", what);
	return error__new("expected %s at '%s'", what, scanner->at);
}

static struct error *scan_number(struct spec_scanner *scanner, const char *what, uint64_t max,
				 uint64_t *number)
{
	if (!isdigit((unsigned char)*scanner->at))
		return expected(scanner, what);
	return parse__number(take(scanner, name__identifier_length(scanner->at)), max, number);
}

/* Whether @text, outside any brackets, starts what follows a name. */
static bool ends_name(const char *text)
{
	if (*text == '+')
		return isdigit((unsigned char)text[1]);
	return strchr("@%;:=" BLANKS, *text);
}

/* How much of @text belongs to a name without question, though parts of it look like syntax. */
static size_t literal_length(const char *text, const struct strbuf *name)
{
	size_t length = name__operator_length(text);

	if (length && text__starts_with(text + length - 1, "%return"))
		return length - 1;
	if (text__starts_with(text, "::"))
		return strlen("::");
	if (name->len && *vec__last(name) == ')' && text__starts_with(text, " const") &&
	    name__identifier_length(text + 1) == strlen("const"))
		return strlen(" const");
	return length ?: name__identifier_length(text);
}

/* A function or a file. Quotes and backslashes protect any character. */
static struct error *scan_name(struct spec_scanner *scanner, const char *what, const char **result)
{
	SCOPED(strbuf) struct strbuf name = { 0 };
	bool quoted = false;
	int depth = 0;

	while (*scanner->at) {
		size_t length = quoted ? 0 : literal_length(scanner->at, &name);

		if (accept(scanner, "\"")) {
			quoted = !quoted;
			continue;
		}
		if (scanner->at[0] == '\\' && scanner->at[1]) {
			scanner->at++;
		} else if (!length && !quoted) {
			if (depth <= 0 && ends_name(scanner->at))
				break;
			depth += name__nesting(*scanner->at);
		}
		strbuf__add(&name, scanner->at, length ?: 1);
		scanner->at += length ?: 1;
	}
	if (quoted || depth)
		return error__new("a quote or a bracket in '%s' has no partner",
				  strbuf__text(&name));
	if (!name.len)
		return expected(scanner, what);
	*result = arena__strdup(scanner->strings, strbuf__text(&name));
	return NULL;
}

static struct error *check_name(const char *name, const char *what, size_t longest)
{
	if (!*name || name[name__identifier_length(name)] || isdigit((unsigned char)*name))
		return error__new("'%s' cannot name %s; use letters, digits and underscores", name,
				  what);
	if (strlen(name) > longest)
		return error__new("'%s' is too long to name %s; the limit is %zu characters", name,
				  what, longest);
	return NULL;
}

static struct error *scan_event(struct spec_scanner *scanner, struct probe_spec *spec)
{
	size_t length = strcspn(scanner->at, "=<(\"\\" BLANKS);

	if (scanner->at[length] != '=' || memmem(scanner->at, length, "::", strlen("::")) ||
	    name__operator_length(scanner->at))
		return NULL;
	if (memchr(scanner->at, ':', length)) {
		spec->group = take(scanner, strcspn(scanner->at, ":"));
		accept(scanner, ":");
		TRY(check_name(spec->group, "a group", PROBE_LONGEST_EVENT_NAME));
	}
	spec->event = take(scanner, strcspn(scanner->at, "="));
	accept(scanner, "=");
	return check_name(spec->event, "an event", PROBE_LONGEST_EVENT_NAME);
}

/* perf takes @FILE on either side of the other suffix. */
static struct error *scan_file(struct spec_scanner *scanner, struct probe_point *point)
{
	return !point->file && accept(scanner, "@") ? scan_name(scanner, "a file", &point->file) :
						      NULL;
}

static struct error *scan_function(struct spec_scanner *scanner, struct probe_point *point)
{
	if (*scanner->at != '@')
		TRY(scan_name(scanner, "a function or a file", &point->function));
	return scan_file(scanner, point);
}

static void tell_file_from_function(struct probe_point *point)
{
	if (point->file || !strpbrk(point->function, "./") || strpbrk(point->function, "(<"))
		return;
	point->file = TAKE(point->function);
	point->might_be_function = true;
}

/* A function may be called sdt_something too, but then a line's number follows the colon. */
static bool starts_marker(const char *text)
{
	const char *rest = text + strcspn(text, ":@" BLANKS);

	return *text == '%' || (text__starts_with(text, MARKER_PREFIX) && rest[0] == ':' &&
				rest[1] != ':' && !isdigit((unsigned char)rest[1]));
}

/* As in perf: sdt_PROVIDER:NAME, %PROVIDER:NAME or %NAME. */
static struct error *scan_marker(struct spec_scanner *scanner, struct probe_point *point)
{
	point->kind = POINT_MARKER;
	accept(scanner, "%");
	if (scanner->at[strcspn(scanner->at, ":@" BLANKS)] == ':') {
		accept(scanner, MARKER_PREFIX);
		point->provider = take(scanner, strcspn(scanner->at, ":"));
		accept(scanner, ":");
	}
	TRY(scan_name(scanner, "a marker", &point->function));
	return scan_file(scanner, point);
}

static struct error *scan_point(struct spec_scanner *scanner, struct probe_point *point)
{
	if (starts_marker(scanner->at))
		return scan_marker(scanner, point);
	if (text__starts_with(scanner->at, "0x")) {
		point->kind = POINT_ADDRESS;
		return scan_number(scanner, "an address", UINT64_MAX, &point->number);
	}
	TRY(scan_function(scanner, point));
	if (accept(scanner, "%return")) {
		point->kind = POINT_RETURN;
	} else if (accept(scanner, "+")) {
		point->kind = POINT_OFFSET;
		TRY(scan_number(scanner, "an offset", UINT32_MAX, &point->number));
	} else if (accept(scanner, ":")) {
		point->kind = POINT_LINE;
		TRY(scan_number(scanner, "a line number", INT32_MAX, &point->number));
	}
	TRY(scan_file(scanner, point));
	if (*scanner->at == ';')
		return error__new("line patterns are not supported; give a number that -L shows");
	if (point->kind == POINT_LINE)
		tell_file_from_function(point);
	else if (!point->function)
		return error__new("a file needs a line, as in FILE:LINE");
	return NULL;
}

static struct error *scan_identifier(struct spec_scanner *scanner, const char *what,
				     const char **name)
{
	size_t length = name__identifier_length(scanner->at);

	if (!length || isdigit((unsigned char)*scanner->at))
		return expected(scanner, what);
	*name = take(scanner, length);
	return NULL;
}

/* Namespaces and classes may come first. */
static struct error *scan_variable(struct spec_scanner *scanner, const char **name)
{
	const char *start = scanner->at;

	accept(scanner, "::");
	do
		TRY(scan_identifier(scanner, "a variable", name));
	while (accept(scanner, "::"));
	*name = arena__strndup(scanner->strings, start, scanner->at - start);
	return NULL;
}

static struct error *scan_step(struct spec_scanner *scanner, struct probe_step *step)
{
	if (accept(scanner, "[")) {
		bool negative = accept(scanner, "-");
		uint64_t index = 0;

		TRY(scan_number(scanner, "an index", INT32_MAX, &index));
		step->kind = STEP_INDEX;
		step->index = negative ? -(int64_t)index : (int64_t)index;
		return accept(scanner, "]") ? NULL : expected(scanner, "]");
	}
	if (accept(scanner, "->"))
		step->kind = STEP_ARROW;
	else if (accept(scanner, "."))
		step->kind = STEP_MEMBER;
	else
		return expected(scanner, "one of . -> [ :");
	return scan_identifier(scanner, "a member", &step->name);
}

static struct error *parse_value(struct probe_argument *argument, struct arena *strings)
{
	struct spec_scanner scanner = { argument->text, strings };

	if (!strcmp(scanner.at, "$params") || !strcmp(scanner.at, "$vars")) {
		argument->kind = accept(&scanner, "$vars") ? ARGUMENT_VARIABLES :
							     ARGUMENT_PARAMETERS;
		if (argument->name || argument->cast)
			return error__new("%s takes no name and no type", argument->text);
		return NULL;
	}
	if (accept(&scanner, "$retval")) {
		argument->kind = ARGUMENT_RETURN_VALUE;
	} else if (*scanner.at && strchr("%@$+-\\", *scanner.at)) {
		argument->kind = ARGUMENT_RAW;
		return NULL;
	} else {
		TRY(scan_variable(&scanner, &argument->variable));
	}
	while (*scanner.at) {
		if (argument->step_count == PROBE_MOST_STEPS)
			return error__new("'%s' has more than %d members and indexes",
					  argument->text, PROBE_MOST_STEPS);
		TRY(scan_step(&scanner, &argument->steps[argument->step_count++]));
	}
	return NULL;
}

/* A single colon starts the type. */
static size_t value_length(const char *text)
{
	size_t length = strcspn(text, ":" BLANKS);

	while (text__starts_with(text + length, "::")) {
		length += strlen("::");
		length += strcspn(text + length, ":" BLANKS);
	}
	return length;
}

static struct error *scan_argument(struct spec_scanner *scanner, struct probe_argument *argument)
{
	size_t length = strcspn(scanner->at, "=\"" BLANKS);

	if (scanner->at[length] == '=') {
		argument->name = take(scanner, length);
		accept(scanner, "=");
		TRY(check_name(argument->name, "an argument", PROBE_LONGEST_ARGUMENT_NAME));
	}
	argument->text = take(scanner, value_length(scanner->at));
	if (accept(scanner, ":")) {
		argument->cast = take(scanner, strcspn(scanner->at, BLANKS));
		if (!*argument->cast)
			return error__new("expected a type after '%s:'", argument->text);
	}
	return parse_value(argument, scanner->strings);
}

struct error *probe_spec__parse(struct probe_spec *spec, const char *text)
{
	struct spec_scanner scanner = { text, &spec->strings };

	skip_blanks(&scanner);
	TRY(scan_event(&scanner, spec));
	TRY(scan_point(&scanner, &spec->point));
	if (!strchr(BLANKS, *scanner.at))
		return error__advise(expected(&scanner, "a space"),
				     "a point takes just one of +OFFSET, :LINE and %%return");
	for (skip_blanks(&scanner); *scanner.at; skip_blanks(&scanner)) {
		if (spec->arguments.len == PROBE_MOST_ARGUMENTS)
			return error__new("a probe has at most %d arguments", PROBE_MOST_ARGUMENTS);
		TRY(scan_argument(&scanner, vec__extend(&spec->arguments, 1)));
	}
	return NULL;
}

struct error *probe_spec__parse_range(struct probe_spec *spec, const char *text)
{
	struct spec_scanner scanner = { text, &spec->strings };
	struct probe_point *point = &spec->point;
	uint64_t count = 0;

	point->kind = POINT_LINE;
	spec->last_line = UINT64_MAX;
	TRY(scan_function(&scanner, point));
	if (accept(&scanner, ":"))
		TRY(scan_number(&scanner, "a line number", INT32_MAX, &point->number));
	if (accept(&scanner, "+")) {
		TRY(scan_number(&scanner, "a count of lines", INT32_MAX, &count));
		spec->last_line = point->number + MAX(count, 1) - 1;
	} else if (accept(&scanner, "-")) {
		TRY(scan_number(&scanner, "a line number", INT32_MAX, &spec->last_line));
	}
	TRY(scan_file(&scanner, point));
	if (*scanner.at)
		return expected(&scanner, ":FIRST, :FIRST+COUNT or :FIRST-LAST");
	if (spec->last_line < point->number)
		return error__new("the range ends before it starts");
	tell_file_from_function(point);
	return NULL;
}

void probe_spec__deinit(struct probe_spec *spec)
{
	vec__free(&spec->arguments);
	arena__deinit(&spec->strings);
}
