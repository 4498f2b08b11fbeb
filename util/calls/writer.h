/*
 * Writes calls.data. After a failure it only pretends to, so that the program can run to its end.
 */
#pragma once

#include "util/base/intern.h"
#include "util/calls/filter.h"
#include "util/calls/value.h"

struct call_writer {
	int fd; /* not ours */
	const char *name;
	struct intern_table types;
	uint32_t function_count;
	struct strbuf block;
	struct error *failure;
};

/* These add to the file at once, so what a killed recorder leaves can be read. */
void call_writer__begin(struct call_writer *writer, uint64_t threshold);
void call_writer__add_events(struct call_writer *writer, const struct calls_events *origin,
			     const uint8_t *events, size_t size);

/* Both return its number. */
uint32_t call_writer__add_type(struct call_writer *writer, const struct value_type *type);
uint32_t call_writer__add_function(struct call_writer *writer, const struct calls_function *fixed,
				   const uint32_t *argument_types,
				   const struct function_name *name);

/* Returns the first failure. */
struct error *call_writer__end(struct call_writer *writer, uint64_t lost);

void call_writer__deinit(struct call_writer *writer);
