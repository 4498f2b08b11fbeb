#include "util/symbol/demangle.h"

#include <ctype.h>
#include <math.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares one that musl's contradicts */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora */
#endif

#include "util/base/text.h"
#include "util/symbol/demangle-simple.h"

/*
 * libiberty's own limit refuses names past 1 KB, which templates often reach. These bound its
 * stack instead, and its output, which back references can make exponential.
 */
enum { LONGEST_MANGLED = 8 << 10, LONGEST_DEMANGLED = 256 << 10 };

#define MOST_D_EXPANSION 1e8

typedef int demangler(const char *name, int options, demangle_callbackref write, void *context);

struct sink {
	struct strbuf *out;
	size_t start;
	jmp_buf too_long;
};

static void write_piece(const char *piece, size_t size, void *context)
{
	struct sink *sink = context;

	if (sink->out->len - sink->start + size > LONGEST_DEMANGLED)
		longjmp(sink->too_long, 1);
	strbuf__add(sink->out, piece, size);
}

static bool run_libiberty(demangler *run, const char *name, int options, struct strbuf *out)
{
	struct sink sink = { .out = out, .start = out->len };

	if (setjmp(sink.too_long))
		return false;
	return run(name, options, write_piece, &sink);
}

static bool demangle_rust(const char *name, UNUSED bool with_parameters, struct strbuf *out)
{
	return run_libiberty(rust_demangle_callback, name, 0, out);
}

static bool demangle_cplusplus(const char *name, bool with_parameters, struct strbuf *out)
{
	int options = DMGL_NO_RECURSE_LIMIT | (with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0);

	return run_libiberty(cplus_demangle_v3_callback, name, options, out);
}

/* The length of @name up to the parenthesis that its last one closes. */
static size_t length_before_parameters(const char *name)
{
	const char *last = strrchr(name, ')');
	int depth = 0;

	for (const char *at = last; at && at > name && !strchr(last, '.'); at--)
		if (!(depth += (*at == ')') - (*at == '(')))
			return at - name;
	return strlen(name);
}

/* This one cannot be stopped, so a name is judged first: three back references can triple it. */
static bool demangle_d(const char *name, bool with_parameters, struct strbuf *out)
{
	double references = 0;

	for (const char *at = name; *at; at++)
		references += *at == 'Q';
	if ((double)strlen(name) * pow(3, references / 3) > MOST_D_EXPANSION)
		return false;

	AUTO_FREE char *text = dlang_demangle(name, DMGL_PARAMS);

	if (!text || strlen(text) > LONGEST_DEMANGLED)
		return false;
	strbuf__add(out, text, with_parameters ? strlen(text) : length_before_parameters(text));
	return true;
}

/* A compiler names a helper after a function: "_GLOBAL__sub_I__Z4mainv", "_ZGVdN4v__Z3sumd". */
static bool demangle_helper(const char *name, bool with_parameters, struct strbuf *out)
{
	const char *inner = strstr(name, "__Z");

	if (!inner)
		return false;
	strbuf__add(out, name, ++inner - name);
	return demangle_cplusplus(inner, with_parameters, out);
}

/* The first that succeeds is taken. Rust's older scheme is a subset of C++'s. */
static const struct scheme {
	const char *prefix;
	bool (*run)(const char *name, bool with_parameters, struct strbuf *out);
} schemes[] = {
	{ "_R", demangle_rust },     { "_ZN", demangle_rust },	      { "_Z", demangle_cplusplus },
	{ "_ZGV", demangle_helper }, { "_GLOBAL_", demangle_helper }, { "__", demangle_helper },
	{ "_D", demangle_d },	     { "caml", demangle_ocaml },      { "L", demangle_jvm },
	{ "__", demangle_fortran },
};

bool demangle(const char *name, bool with_parameters, struct strbuf *out)
{
	size_t start = out->len;

	array__for_each(scheme, schemes) {
		if (name[0] != scheme->prefix[0] || !text__starts_with(name, scheme->prefix))
			continue;

		size_t length = strcspn(name, "@");
		AUTO_FREE char *bare = length <= LONGEST_MANGLED ? mem__strndup(name, length) :
								   NULL;

		if (bare && scheme->run(bare, with_parameters, out)) {
			strbuf__puts(out, name + length);
			return true;
		}
		out->len = start;
	}
	return false;
}

/* libiberty puts what it cannot read in angle brackets. */
bool demangle_ada(const char *name, struct strbuf *out)
{
	AUTO_FREE char *text = strlen(name) <= LONGEST_MANGLED ? ada_demangle(name, 0) : NULL;

	if (!text || text[0] == '<')
		return false;
	strbuf__puts(out, text);
	return true;
}

bool name__is_mangled(const char *name)
{
	return text__starts_with(name, "_Z") || name__is_rust(name) ||
	       (text__starts_with(name, "__") && strstr(name, "_MOD_")) ||
	       (text__starts_with(name, "_D") && isdigit((unsigned char)name[2]));
}

/* In the older scheme, the last piece of the path is a hash: "17h" and 16 digits. */
bool name__is_rust(const char *name)
{
	enum { HASH_DIGITS = 16 };

	if (text__starts_with(name, "_R"))
		return name[2] && strchr("CIMNXY", name[2]);
	for (const char *at = name; text__starts_with(name, "_ZN") && (at = strstr(at + 1, "17h"));)
		if (strspn(at + strlen("17h"), "0123456789abcdef") == HASH_DIGITS)
			return true;
	return false;
}

static size_t length_before_any(const char *name, const char *const *marks)
{
	for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));)
		for (const char *const *mark = marks; *mark; mark++)
			if (text__starts_with(dot + 1, *mark) &&
			    strchr(".", dot[1 + strlen(*mark)]))
				return dot - name;
	return strlen(name);
}

size_t name__whole_length(const char *name)
{
	static const char *const marks[] = { "cold",	"part",	       "isra",	     "constprop",
					     "warm",	"specialized", "localalias", "resume",
					     "destroy", "cleanup",     NULL };

	return length_before_any(name, marks);
}

const char *name__coroutine(const char *name, size_t *length)
{
	const char *end = text__starts_with(name, "_Z") ? strstr(name, ".Frame.") : NULL;

	/* The type of its frame is an identifier, so its length comes before it. */
	for (const char *at = name; end && (at = strstr(at + 1, "_Z")) && at < end;) {
		char size[sizeof("18446744073709551615")];
		int digits = snprintf(size, sizeof(size), "%td", end + strlen(".Frame") - at);

		if (digits < at - name && !memcmp(at - digits, size, digits)) {
			*length = end - at;
			return at;
		}
	}
	return NULL;
}

size_t name__stem_length(const char *name)
{
	static const char *const marks[] = { "lto_priv", "llvm", "__uniq", NULL };

	size_t first = strcspn(name, ".");

	/* gcc numbers nested functions, as in "helper.0". */
	if (first && name[first] && isdigit((unsigned char)name[first + 1]) &&
	    strchr(".", name[first + 1 + strspn(name + first + 1, "0123456789")]))
		return first;
	return MIN(name__whole_length(name), length_before_any(name, marks));
}
