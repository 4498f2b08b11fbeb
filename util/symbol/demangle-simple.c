#include "util/symbol/demangle-simple.h"

#include <ctype.h>

#include "util/base/text.h"

bool demangle_ocaml(const char *name, UNUSED bool with_parameters, struct strbuf *out)
{
	const char *at = name + strlen("caml");

	/* The runtime's own names go on in lower case, and C's camel case has no separator. */
	if (!isupper((unsigned char)*at) || (!strstr(at, "__") && !strpbrk(at, ".$")))
		return false;
	while (*at) {
		if (text__starts_with(at, "__")) {
			strbuf__putc(out, '.');
			at += strlen("__");
		} else if (*at == '$' && strspn(at + 1, "0123456789abcdef") >= 2) {
			strbuf__putc(out,
				     (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16) ?: '?');
			at += strlen("$xx");
		} else {
			strbuf__putc(out, *at++);
		}
	}
	return true;
}

/* Appends the type at @at, and returns what follows it; NULL if there is none. */
static const char *put_jvm_type(const char *at, struct strbuf *out)
{
	static const char *const primitives[] = {
		['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",   ['I'] = "int",
		['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
	};
	size_t dimensions = strspn(at, "[");
	unsigned char letter = at[dimensions];

	at += dimensions + 1;
	if (letter == 'L' && strchr(at, ';')) {
		for (; *at != ';'; at++)
			strbuf__putc(out, *at == '/' ? '.' : *at);
		at++;
	} else if (letter < ARRAY_SIZE(primitives) && primitives[letter]) {
		strbuf__puts(out, primitives[letter]);
	} else {
		return NULL;
	}
	while (dimensions--)
		strbuf__puts(out, "[]");
	return at;
}

bool demangle_jvm(const char *name, bool with_parameters, struct strbuf *out)
{
	const char *method = strchr(name, ' ') ? NULL : put_jvm_type(name, out);
	const char *open = method ? strchr(method, '(') : NULL, *at = open;

	if (!open)
		return false;
	strbuf__printf(out, ".%.*s", (int)(open - method), method);

	size_t bare = out->len;

	strbuf__putc(out, *at++);
	while (at && *at != ')') {
		strbuf__puts(out, at == open + 1 ? "" : ", ");
		at = put_jvm_type(at, out);
	}
	strbuf__putc(out, ')');
	if (!with_parameters)
		out->len = bare;
	return at;
}

bool demangle_fortran(const char *name, UNUSED bool with_parameters, struct strbuf *out)
{
	const char *module = name + strlen("__"), *end = strstr(module, "_MOD_");

	/* The rest is in lower case, which tells these from names in C. */
	if (!end || end == module || !end[strlen("_MOD_")] ||
	    module + strspn(module, "abcdefghijklmnopqrstuvwxyz0123456789_.") != end + 1)
		return false;
	strbuf__printf(out, "%.*s::%s", (int)(end - module), module, end + strlen("_MOD_"));
	return true;
}
