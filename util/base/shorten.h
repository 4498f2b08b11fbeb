/* Fitting the names that C++ templates and Rust generics make into a column. */
#pragma once

#include "util/base/strbuf.h"

/*
 * Appends printable @name in at most @columns. Arguments go first, the most deeply nested before
 * the others, as in "std::sort<…>(…)"; then the middle.
 */
void shorten(struct strbuf *out, const char *name, size_t columns, const char *ellipsis);

/* The same for a few columns: after its arguments, a name loses its scopes, and then its end. */
void shorten_to_label(struct strbuf *out, const char *name, size_t columns, const char *ellipsis);

/* Appends @name without any arguments or scopes: the least that is still whole words. */
void shorten_to_least(struct strbuf *out, const char *name, const char *ellipsis);
