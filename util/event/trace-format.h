/* "Tracing data": the layouts of tracepoints, which a recording carries to decode its samples. */
#pragma once

#include "util/base/strbuf.h"
#include "util/event/evlist.h"

/* Appends the tracing data for @evlist's tracepoints, from tracefs. */
struct error *tracing_data__collect(struct strbuf *data, const struct evlist *evlist);

/* Stands for a value that a probe could not read, as in the kernel's own output of strings. */
#define UNREAD_STRING "(fault)"

/* Ends the names of the fields that read-checks.h describes. They are never listed or printed. */
#define READ_CHECK_SUFFIX "__read"

/* For one thread at a time. */
struct trace_formats;

/* Reads our tracing data or perf's, from any machine. Keeps no pointer into @data. */
struct error *trace_formats__new(const void *data, size_t size, struct trace_formats **result);
void trace_formats__free(struct trace_formats *formats);
DEFINE_AUTO(trace_formats);

/* "system:name" for the tracepoint whose attr has @config, for the caller to free; or NULL. */
char *trace_formats__name(struct trace_formats *formats, uint64_t config);

/* Returns the name of the kernel function at @address and moves that to its start; or NULL. */
typedef const char *kernel_function_finder(void *context, uint64_t *address);

/* Without a finder, fields that point at kernel code are shown as numbers. */
void trace_formats__set_finder(struct trace_formats *formats, kernel_function_finder *find,
			       void *context);

/*
 * Appends a sample's raw data as `perf script` shows it, such as "comm=ls pid=7 prio=120", not yet
 * escaped. Data that does not fit its tracepoint's layout gives a note in brackets.
 */
void trace_formats__print(struct trace_formats *formats, uint64_t config, const void *raw,
			  size_t size, struct strbuf *out);

/* Makes @copy a sample's raw data with empty checks. Returns false if it has none. */
bool trace_formats__erase_checks(struct trace_formats *formats, uint64_t config, const void *raw,
				 size_t size, struct strbuf *copy);

/* Appends the names of a tracepoint's own fields. They last as long as @formats. */
void trace_formats__list_fields(struct trace_formats *formats, uint64_t config,
				struct string_vec *names);

struct trace_value {
	const char *text; /* not yet escaped, and valid until the next call; NULL for a number */
	int64_t number; /* also of a number that has a text */
};

/*
 * Reads one field of a sample's raw data. A number that the tracepoint prints in a way of its own,
 * such as a task's state or an address, is that text. Returns false if there is no such field, or
 * the data does not fit.
 */
bool trace_formats__read_field(struct trace_formats *formats, uint64_t config, const void *raw,
			       size_t size, const char *name, struct trace_value *value);
