/*
 * The layout of tracing data, which is that of trace-cmd's header. Numbers are in the byte order
 * of the machine that wrote it, and a "file" is a size and that many bytes.
 *
 *	magic, version string, u8 big endian, u8 size of long, u32 page size
 *	"header_page" file64, "header_event" file64
 *	u32 count, file64...				the formats of the system "ftrace"
 *	u32 count, { system string, u32 count, file64... }...
 *	file32 kallsyms, file32 printk_formats, file64 saved_cmdlines
 */
#pragma once

#include "util/base/error.h"

#define TRACING_DATA_MAGIC "\027\010Dtracing"
#define TRACING_DATA_VERSION "0.6"

struct tep_handle;

/* Gives libtraceevent the formats in a recording's tracing data. */
struct error *tracing_data__parse(const void *data, size_t size, struct tep_handle *tep);
