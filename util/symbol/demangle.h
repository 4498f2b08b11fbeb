/* C++ and Rust names as their programmers wrote them. */
#pragma once

#include "util/base/strbuf.h"

/* Appends the readable form of @name, keeping a suffix such as "@plt". False if it has none. */
bool demangle(const char *name, bool with_parameters, struct strbuf *out);
