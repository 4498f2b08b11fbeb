/* Calls in the Trace Event format, for Perfetto and chrome://tracing. */
#pragma once

#include "util/calls/trace.h"

/* Write errors stay on @out. */
struct error *calls__write_chrome(const struct trace *trace, struct call_filter *filter, FILE *out);
