/*
 * The table by which a Go program walks its own stacks, .gopclntab. Stripping leaves it. For each
 * function it has a name, and for each instruction a line, the inlined calls and the frame's size.
 * This reads that of Go 1.18 and later, on little-endian machines.
 *
 * A table never changes, so any thread may use it. Its strings are the binary's.
 */
#pragma once

#include "util/base/scanner.h"
#include "util/symbol/binary.h"

struct go_table;

/* NULL if @shared has none that we can read. It may be in use on another thread. */
struct go_table *go_table__new(const struct binary *shared);
void go_table__free(struct go_table *table);

/* The same from a table's @bytes, the address of its code, and the data that has its inlines. */
struct go_table *go_table__from_bytes(struct scanner bytes, uint64_t text,
				      struct scanner function_data);

struct go_function {
	struct symbol symbol;
	bool is_outermost;
	bool switches_stack; /* it sets the stack pointer, so its frame has no known size */
	struct scanner record;
};

uint32_t go_table__count(const struct go_table *table);

/* By number, in the order of addresses; or by address. Each fails for a damaged entry too. */
bool go_table__function(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_table__find(const struct go_table *table, uint64_t address, struct go_function *function);

/* How far the stack pointer has moved since the function was entered; negative if unknown. */
int32_t go_table__frame_size(const struct go_table *table, const struct go_function *function,
			     uint64_t address);

/* As dso__source(). */
void go_table__source(const struct go_table *table, uint64_t address, struct source_frames *frames);

/* Whether the inlined calls of its first functions make sense. */
bool go_table__has_sound_inlines(const struct go_table *table);

/* For go_table__new(). Fails unless @bytes start with the header of a table. */
bool go_table__recognises(struct scanner bytes, uint8_t *word_size, uint64_t *names_offset);
