/* The arguments of a span's start, as people read them. */
#pragma once

#include "util/event/trace-format.h"

/* Appends "name=value" for each field of a probe's @raw data, after its struct span_fields. */
void span_arguments__format(struct trace_formats *formats, uint64_t config, const void *raw,
			    size_t size, struct strbuf *out);
