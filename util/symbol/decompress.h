/* Whole files in gzip, xz or zstd: kernel modules and MiniDebugInfo. */
#pragma once

#include "util/base/error.h"
#include "util/base/strbuf.h"

bool decompress__recognises(const void *bytes, size_t size);

/* Fills @out, which must be empty. Fails past 512 MB. */
struct error *decompress(const void *bytes, size_t size, struct strbuf *out);
