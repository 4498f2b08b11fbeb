/*
 * The build-id cache, in perf's layout. An entry is a directory, with a link to it by id:
 *
 *	ROOT/usr/bin/ls/3f2a.../elf
 *	ROOT/.build-id/3f/2a... -> ../../usr/bin/ls/3f2a...
 *
 * Files are copies, private to their owner, and appear whole or not at all. Nothing is ever
 * written or removed outside ROOT, whatever links it holds.
 */
#pragma once

#include "util/base/build-id.h"
#include "util/base/error.h"
#include "util/base/words.h"

struct binary;

/* $PERF_BUILDID_DIR, or ~/.debug; for the caller to free. */
char *cache__default_root(void);

/* Where the entry for @id is, if there is one; for the caller to free. */
char *cache__entry_path(const char *root, const struct build_id *id);

/* The same for its @member, such as "elf". */
char *cache__member_path(const char *root, const struct build_id *id, const char *member);

/* Finds or makes the entry for @id. A new one is filed under @name, the path of its binary. */
struct error *cache__make_entry(const char *root, const struct build_id *id, const char *name,
				char **directory);

/* Writes @member into an entry's @directory. */
struct error *cache__write(const char *directory, const char *member, const void *bytes,
			   size_t size);

/* The same, with the binary's own time. ENOENT if what was pinned has been overwritten. */
struct error *cache__write_binary(const char *directory, const char *member,
				  const struct binary *binary);

struct cache_entry {
	struct build_id id;
	char *name;
};

struct cache_entries VEC_MEMBERS(struct cache_entry);

/* Sorted by name. */
void cache__list(const char *root, struct cache_entries *entries);
void cache__list_from(const char *root, const struct build_id *prefix,
		      struct cache_entries *entries);
void cache_entries__deinit(struct cache_entries *entries);

/* Appends the names of an entry's members, unless the entry lies outside @root. */
void cache__list_members(const char *root, const struct build_id *id, struct words *members);

struct cache_usage {
	uint64_t size; /* a file with several links counts with its share */
	uint64_t last_use; /* on the wall clock: when it was made, or cache__note_use() */
};

void cache__note_use(const char *root, const struct build_id *id);
struct cache_usage cache__usage(const char *root, const struct build_id *id);

struct error *cache__remove(const char *root, const struct build_id *id);
