/* The entries that name a recording's binaries. Each is also a TYPE_BUILD_ID record. */
#pragma once

#include "util/base/scanner.h"
#include "util/base/strbuf.h"
#include "util/data/header.h"

/* Adds the entry at the front of @in to @header, or sets @in's overrun. */
void recorded_file__read(struct header *header, struct scanner *in);

void recorded_file__write(const struct recorded_file *file, struct strbuf *out);
