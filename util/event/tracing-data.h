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

#define TRACING_DATA_MAGIC "\027\010Dtracing"
#define TRACING_DATA_VERSION "0.6"
