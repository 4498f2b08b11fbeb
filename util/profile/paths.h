/* The source files of a profile: one spelling for each, and a name that no other has. */
#pragma once

#include "util/base/intern.h"

/* A zeroed one is empty. */
struct source_paths {
	struct u64_map files; /* by the address of a spelling, the tail that is its whole path */
	struct intern_table tails; /* of "/src/a/x.c": "x.c", "a/x.c", "src/a/x.c" and itself */
	VEC(struct path_tail) facts; /* by tail */
};

/*
 * The first spelling of @path, so that "a/../x.h" and "b/../x.h" are one file. Equal strings must
 * be the same pointer, and outlive @paths.
 */
const char *source_paths__add(struct source_paths *paths, const char *path);

/* The base name of an added @path, with as many folders as tell it from the others. */
const char *source_paths__short(const struct source_paths *paths, const char *path);

/* Makes each short name in @paths as long as those that end alike in @other. */
void source_paths__match(struct source_paths *paths, const struct source_paths *other);

void source_paths__deinit(struct source_paths *paths);
