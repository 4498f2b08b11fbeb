/* The names of symbols as their programmers wrote them. */
#pragma once

#include "util/base/strbuf.h"

/*
 * Appends the readable form of a name from C++, Rust, D, Fortran, OCaml or a JVM, keeping a suffix
 * such as "@plt". False if it has none.
 */
bool demangle(const char *name, bool with_parameters, struct strbuf *out);

/* The same for Ada, whose "shop__total" could as well be a name in C. */
bool demangle_ada(const char *name, struct strbuf *out);

/* Whether @name is in the scheme of C++, Rust, D or Fortran. */
bool name__is_mangled(const char *name);
bool name__is_rust(const char *name);

/*
 * A compiler cuts a function into *parts* and specialised copies, and names them after it:
 * "parse.cold", "parse.part.0", "parse.isra.0". This is the length of the whole function's name.
 */
size_t name__whole_length(const char *name);

/* The same, also without a suffix that only makes a local name unique, such as ".lto_priv.1". */
size_t name__stem_length(const char *name);

/*
 * gcc names the body of a coroutine after the type of its frame, and that after the coroutine:
 * "_Z3runPZ3runvE13_Z3runv.Frame.actor". This finds "_Z3runv" and its @length; or is NULL.
 */
const char *name__coroutine(const char *name, size_t *length);
