/*
 * The frames of a language such as Python, as a recording holds them.
 *
 * A sample keeps its native call chain, which is all that perf sees. Beside it lies a list of
 * *edits* to the user part of that chain. With the chain [memcpy, eval, call, eval, main],
 *
 *	replace frames 1 to 3; add Parser.feed, line 40; add <module>, line 7
 *
 * gives [memcpy, Parser.feed, <module>, main]. An edit names a function by its number in the
 * recording's table of functions.
 */
#pragma once

#include "util/base/intern.h"
#include "util/base/scanner.h"
#include "util/base/strbuf.h"

/* No string is NULL. */
struct language_function {
	const char *language; /* such as "Python" */
	const char *name; /* qualified, such as "Parser.feed" */
	const char *file; /* "" if unknown */
	uint32_t first_line; /* 0 if unknown */
	/* Unless it is "", this stands for frames that could not be read: the cause and the fix. */
	const char *gap;
};

/* Equal functions get one number, and numbers count from 0. A zeroed table is empty. */
struct language_table {
	VEC(struct language_function) functions;
	struct intern_table encoded;
	size_t size; /* of all that is encoded, in bytes */
	struct u64_map by_recorded_number; /* in a table that was read from a recording */
};

/* Copies @function. Once the table is full, a new function gets the number of a gap. */
uint32_t language_table__add(struct language_table *table,
			     const struct language_function *function);

/* The stand-in for @language's frames where they are missing because of @reason. */
uint32_t language_table__add_gap(struct language_table *table, const char *language,
				 const char *reason);

/* The function that a sample means by @number, as an index in @table; NO_HANDLE if unknown. */
uint32_t language_table__find(const struct language_table *table, uint32_t number);

/* The body of the record that defines a function. Reading passes over perf's own of that type. */
void language_table__write(const struct language_table *table, uint32_t number, struct strbuf *out);
void language_table__read(struct language_table *table, struct scanner *in);

void language_table__deinit(struct language_table *table);

/* One sample's edits under construction, innermost first. A zeroed list is empty. */
struct language_edits {
	struct u64_vec words;
	uint32_t position; /* how many native frames are accounted for */
};

/*
 * Leaves out @count native frames from @index on, where 0 is the first address in user space. The
 * frames added next take their place. @count may be 0. Indices must not go back.
 */
void language_edits__replace(struct language_edits *edits, uint32_t index, uint32_t count);

/* @line is 0 if unknown. */
void language_edits__add(struct language_edits *edits, uint32_t function, uint32_t line);

static inline void language_edits__clear(struct language_edits *edits)
{
	edits->words.len = edits->position = 0;
}

/* A word of such a list, decoded. */
struct language_edit {
	bool adds_frame;
	uint32_t function, line; /* if it does */
	uint32_t kept, left_out; /* otherwise: native frames, in this order */
};

struct language_edit language_edit__decode(uint64_t word);
