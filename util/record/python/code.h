/* A code object's name, file and lines, from the bytes that were copied out of its process. */
#pragma once

#include "util/data/language.h"
#include "util/python/protocol.h"

/* The instructions up to @end, from the end of the range before, are on @line. */
struct python_line {
	uint32_t end, line;
};

struct python_known_code {
	/* In the recording's table; NO_HANDLE if its frames are not the program's. */
	uint32_t function;
	struct {
		const struct python_line *items;
		size_t len;
	} lines;
};

/* Adds the function to @functions. The result is in @arena; NULL if @code makes no sense. */
const struct python_known_code *python_code__learn(const struct python_code *code,
						   struct language_table *functions,
						   struct arena *arena);

/* 0 if the line is unknown, as it is before the first instruction has run. */
uint32_t python_known_code__line(const struct python_known_code *code, int32_t offset);
