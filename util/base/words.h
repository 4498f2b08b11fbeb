/* Lists of strings, and the ways to split text into them. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

/* Strings that the list owns. */
struct words VEC_MEMBERS(char *);

/* Appends the pieces of @text between @separators, without blanks around them or empty ones. */
void words__split(struct words *words, const char *text, const char *separators);

/* The same at commas, except within the brackets of a name such as "map<int, long>::at". */
void words__split_list(struct words *words, const char *text);

/* The same, but as in perf an item "file://PATH" stands for the lines of that file. */
struct error *words__read_list(struct words *words, const char *text);
bool words__contain(const struct words *words, const char *word);
void words__sort(struct words *words);
void words__deinit(struct words *words);
