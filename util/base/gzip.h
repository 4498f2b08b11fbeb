#pragma once

#include "util/base/strbuf.h"

/* Appends @bytes as a gzip file. */
void gzip__compress(const void *bytes, size_t size, struct strbuf *out);
