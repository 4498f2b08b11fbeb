#include "util/probe/name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <libiberty/demangle.h>

#include "util/base/text.h"
#include "util/symbol/demangle.h"

#define OPERATOR "operator"

/* Where one is the start of another, the longer comes first. */
static const char *const operators[] = {
	" new[]", " delete[]", " new", " delete", "<=>", "<<=", ">>=", "->*", "()", "[]", "->",
	"<<",	  ">>",	       "<=",   ">=",	  "==",	 "!=",	"&&",  "||",  "++", "--", "+=",
	"-=",	  "*=",	       "/=",   "%=",	  "^=",	 "&=",	"|=",  "+",   "-",  "*",  "/",
	"%",	  "^",	       "&",    "|",	  "~",	 "!",	"=",   "<",   ">",  ",",  " bool",
};

/* Demangling adds these, and source code has no way to write them. */
static const char *const decorations[] = { " ", "(anonymous namespace)::", "[abi:cxx11]" };

size_t name__identifier_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

size_t name__operator_length(const char *text)
{
	if (!text__starts_with(text, OPERATOR))
		return 0;
	array__for_each(symbol, operators)
		if (text__starts_with(text + strlen(OPERATOR), *symbol))
			return strlen(OPERATOR) + strlen(*symbol);
	return 0;
}

static size_t decoration_length(const char *text)
{
	array__for_each(decoration, decorations)
		if (text__starts_with(text, *decoration))
			return strlen(*decoration);
	return 0;
}

/* Appends @name without decorations, and without the kinds of brackets that are not wanted. */
static void simplify(const char *name, bool templates, bool parameters, struct strbuf *out)
{
	bool keep = true;
	int depth = 0;

	for (size_t length; *name; name += length) {
		if ((length = decoration_length(name)))
			continue;
		length = name__operator_length(name) ?: name__identifier_length(name) ?: 1;
		if (!depth)
			keep = *name == '<' ? templates : *name != '(' || parameters;
		if (keep)
			strbuf__add(out, name, length);
		depth += name__nesting(*name);
		/* Qualifiers follow the parameters, unless these are of an enclosing function. */
		if (!depth && *name == ')' && !strstr(name, "::"))
			break;
	}
}

static size_t simplified_length(const char *name, bool templates, bool parameters)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	simplify(name, templates, parameters, &text);
	return text.len;
}

void name_pattern__init(struct name_pattern *pattern, const char *typed)
{
	SCOPED(strbuf) struct strbuf bare = { 0 };

	*pattern = (struct name_pattern){ .typed = typed };
	simplify(typed, true, true, &pattern->plain);
	simplify(typed, false, false, &bare);
	pattern->has_templates = simplified_length(typed, true, false) > bare.len;
	pattern->has_parameters = simplified_length(typed, false, true) > bare.len;

	const char *text = strbuf__text(&bare), *colon = strrchr(text, ':');
	const char *stem = colon ? colon + 1 : text;

	/* Mangling spells operators and destructors in its own way. */
	if (name__operator_length(stem))
		return;
	pattern->is_glob = strpbrk(text, "*?[");
	stem += strspn(stem, "~*?");
	strbuf__add(&pattern->stem, stem, name__identifier_length(stem));
}

void name_pattern__deinit(struct name_pattern *pattern)
{
	strbuf__deinit(&pattern->plain);
	strbuf__deinit(&pattern->stem);
}

bool name_pattern__might_match(struct name_pattern *pattern, const char *name)
{
	return strstr(name, strbuf__text(&pattern->stem));
}

bool name_pattern__matches(struct name_pattern *pattern, const char *signature)
{
	SCOPED(strbuf) struct strbuf name = { 0 };
	const char *wanted = strbuf__text(&pattern->plain);

	strbuf__puts(&name, "::");
	simplify(signature, pattern->has_templates, pattern->has_parameters, &name);
	if (text__starts_with(wanted, "::"))
		return pattern->is_glob ? !fnmatch(wanted, strbuf__text(&name), 0) :
					  !strcmp(wanted, strbuf__text(&name));
	for (const char *rest = strbuf__text(&name); (rest = strstr(rest, "::"));) {
		rest += strlen("::");
		if (pattern->is_glob ? !fnmatch(wanted, rest, 0) : !strcmp(wanted, rest))
			return true;
	}
	return false;
}

char *name__signature(const char *symbol)
{
	return cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP) ?:
		       mem__strdup(symbol);
}

void name__add_readable(const char *symbol, struct strbuf *out)
{
	if (!demangle(symbol, false, out))
		strbuf__puts(out, symbol);
}

void name__as_identifier(const char *name, size_t longest, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf bare = { 0 };
	size_t start = out->len;

	simplify(name, false, false, &bare);
	for (const char *at = strbuf__text(&bare); *at;) {
		size_t length = name__identifier_length(at);

		if (length && (out->len > start || isdigit((unsigned char)*at)))
			strbuf__putc(out, '_');
		strbuf__add(out, at, length);
		at += length ?: 1;
	}
	if (out->len == start)
		strbuf__putc(out, '_');
	out->len = MIN(out->len, start + longest);
}

bool name__is_file(const char *name, const char *path)
{
	while (text__starts_with(name, "./"))
		name += strlen("./");
	if (!path || !text__ends_with(path, name))
		return false;

	size_t before = strlen(path) - strlen(name);

	return !before || path[before - 1] == '/';
}
