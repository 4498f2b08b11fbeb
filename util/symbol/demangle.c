#include "util/symbol/demangle.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares one that musl's contradicts */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora */
#endif

#include "util/base/text.h"

/*
 * libiberty's own limit refuses names past 1 KB, which templates often reach. These bound its
 * stack instead, and its output, which back references can make exponential.
 */
enum { LONGEST_MANGLED = 8 << 10, LONGEST_DEMANGLED = 256 << 10 };

typedef int demangler(const char *name, int options, demangle_callbackref write, void *context);

/* Rust's older scheme is a subset of C++'s, so it goes first. */
static const struct scheme {
	const char *prefix;
	demangler *run;
	int options;
} schemes[] = {
	{ "_R", rust_demangle_callback, 0 },
	{ "_ZN", rust_demangle_callback, 0 },
	{ "_Z", cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT },
};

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

static bool run_scheme(const struct scheme *scheme, const char *name, int options,
		       struct strbuf *out)
{
	struct sink sink = { .out = out, .start = out->len };

	if (!setjmp(sink.too_long))
		if (scheme->run(name, options | scheme->options, write_piece, &sink))
			return true;
	out->len = sink.start;
	return false;
}

bool demangle(const char *name, bool with_parameters, struct strbuf *out)
{
	size_t length = strcspn(name, "@");

	if (name[0] != '_' || length > LONGEST_MANGLED)
		return false;

	AUTO_FREE char *bare = mem__strndup(name, length);

	array__for_each(scheme, schemes) {
		if (text__starts_with(bare, scheme->prefix) &&
		    run_scheme(scheme, bare, with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0, out)) {
			strbuf__puts(out, name + length);
			return true;
		}
	}
	return false;
}
