/* A recording of calls, open for reading: its functions, and where each thread's events are. */
#pragma once

#include "util/base/arena.h"
#include "util/calls/filter.h"
#include "util/calls/value.h"

/* Its names are printable. */
struct traced_function {
	struct function_name known_as;
	uint64_t address; /* in its module's file */
	uint32_t line;
	const struct value_type *result; /* or NULL */
	const struct value_type **arguments;
	uint32_t argument_count;
};

struct event_block {
	uint64_t offset; /* of the events, in the file */
	uint32_t size;
	uint32_t thread, lane, sequence;
};

struct traced_thread {
	uint32_t pid, tid;
	const char *comm; /* printable; the last that is known */
	uint64_t start; /* no later than its first event */
	const struct event_block *blocks, *blocks_end; /* by lane, then in order */
};

struct trace {
	int fd; /* not ours */
	const char *name;
	struct feedback *feedback;
	uint64_t threshold;
	VEC(struct value_type *) types;
	VEC(struct traced_function) functions;
	VEC(struct traced_thread) threads;
	VEC(struct event_block) blocks;
	struct arena arena;
	bool cut_short; /* and the user has been told */
};

/* Reads all but the events. What is missing from a file that is cut short costs one warning. */
struct error *trace__open(struct trace *trace, int fd, const char *name, struct feedback *feedback);
void trace__deinit(struct trace *trace);

struct error *trace__read(const struct trace *trace, uint64_t offset, void *bytes, size_t size);

/* Both append printable text, from values that a cursor has checked. */
void trace__format_arguments(const struct trace *trace, const struct traced_function *function,
			     const uint8_t *values, struct strbuf *out);
void trace__format_value(const struct trace *trace, const struct value_type *type,
			 const uint8_t *value, struct strbuf *out);
