/* Finding a dso's files, and remembering each place that was tried. */
#pragma once

#include "util/symbol/origin.h"

/* Start with `{ .origin = ..., .feedback = ... }`. */
struct search {
	const struct origin *origin;
	struct feedback *feedback;
	bool offline; /* debuginfod is not asked */

	/* Each is NULL if it was not found. Some may be the same file. */
	struct binary *binary;
	struct binary *symbols; /* has a .symtab */
	struct binary *debug; /* has DWARF */
	struct binary *alt;

	/* It has the build id, but not the mapping; used if no other is found. */
	struct binary *wrong_layout;
	bool unverified;
	const char *mismatch; /* how the file in the binary's place differs, or NULL */
	const char *unreadable; /* why the file in its place could not be read, or NULL */
	const char *stale_debug_file; /* one that was refused, and why; or NULL */

	VEC(struct dso_attempt) attempts;
	VEC(struct binary *) opened;
	struct arena arena;
};

void search__find_binary(struct search *search);

/* Finds the other three. Call it after search__find_binary(). */
void search__find_debug_files(struct search *search);

/* Notes what came of trying @place. Frees @failure; without one, @use says what it is used for. */
void search__note(struct search *search, const char *place, struct error *failure, const char *use);

void search__deinit(struct search *search);
