/*
 * Lets a binary leave the cache with the last rotated file that needs it.
 *
 * A claim is an empty member of a cache entry, named after one such file. An entry has claims only
 * for as long as nothing else has ever needed it: any other use wipes them, and an entry without
 * claims takes no new ones. So what is there for good stays. If a step fails, the entry stays too.
 */
#pragma once

#include "util/data/header.h"

/* @recording is the wall clock of a file's header. Call this before @file is saved. */
void claims__add(const char *root, const struct recorded_file *file, uint64_t recording);

/* Makes the entry for @id stay. Call this before it is saved, and also after if it was new. */
void claims__wipe(const char *root, const struct build_id *id);

/*
 * The claims of files that have been removed. They are held for a few more files, so that a binary
 * which is sampled now and then is not copied afresh each time. Start with `{ .root = ... }`.
 */
struct spent_claims {
	const char *root; /* NULL if there is no cache */
	uint64_t files;
	VEC(struct spent_claim) claims; /* oldest first */
};

/* The file that has @header is gone. */
void spent_claims__add(struct spent_claims *spent, const struct header *header);

/* Gives up all that are still held. */
void spent_claims__deinit(struct spent_claims *spent);
