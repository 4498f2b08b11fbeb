/* The source files of one annotation: found, read once, and served line by line. */
#pragma once

#include "util/annotate/config.h"
#include "util/base/arena.h"
#include "util/base/hash.h"
#include "util/symbol/dso.h"

struct source_file {
	const char *name; /* as the debug info has it, made printable */
	bool found;
	uint64_t mtime_ns;
	char *contents;
	struct string_vec lines;
};

/* Start with `{ .config = ..., .arena = ... }`. Names and texts are kept in @arena. */
struct source_files {
	const struct annotate_config *config;
	struct arena *arena;
	VEC(struct source_file) list;
	struct u64_map numbers; /* by the pointer that names each */
};

/* The index in @files->list of the file that the debug info calls @name. */
uint32_t source_files__open(struct source_files *files, const char *name);

/* The line, printable and without tabs; NULL if there is no such line. */
const char *source_files__text(struct source_files *files, uint32_t file, uint32_t line);

/* Appends why the files of some code in @dso are missing or may be wrong, each with its fix. */
void source_files__add_notes(struct source_files *files, struct dso *dso, struct string_vec *notes);

void source_files__deinit(struct source_files *files);
