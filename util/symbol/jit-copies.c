#include "util/symbol/jit-copies.h"

#include "util/base/file.h"
#include "util/symbol/cache.h"
#include "util/symbol/jit-files.h"

static uint32_t pid_of(const struct cache_entry *entry)
{
	uint64_t words[2];

	memcpy(words, entry->id.bytes, sizeof(words));
	return be64toh(words[1]);
}

static void list_copies(const char *root, uint64_t recording, struct cache_entries *entries)
{
	struct build_id prefix = jit_files__cache_id(recording, 0);

	prefix.size = sizeof(recording);
	if (root && recording)
		cache__list_from(root, &prefix, entries);
}

static void share(const char *root, const struct cache_entry *entry, uint64_t to)
{
	static const char *const members[] = { JIT_CACHED_MAP, JIT_CACHED_GROWTH, JIT_CACHED_DUMP };
	struct build_id id = jit_files__cache_id(to, pid_of(entry));
	AUTO_FREE char *directory = NULL;

	if (!succeeded(cache__make_entry(root, &id, entry->name, &directory)))
		return;
	array__for_each(member, members) {
		AUTO_FREE char *old = cache__member_path(root, &entry->id, *member);
		AUTO_FREE char *new = mem__printf("%s/%s", directory, *member);

		if (!access(old, F_OK) && link(old, new))
			return;
	}
}

void jit_copies__share(const char *root, uint64_t from, uint64_t to, enum shared_jits which)
{
	SCOPED(cache_entries) struct cache_entries entries = { 0 };

	list_copies(root, from, &entries);
	vec__for_each(entry, &entries) {
		AUTO_FREE char *path = cache__entry_path(root, &entry->id);
		struct stat status;

		if (which == JITS_ALL ||
		    (!lstat(path, &status) &&
		     jit_files__ran_at(pid_of(entry), file__mtime_ns(&status))))
			share(root, entry, to);
	}
}

void jit_copies__remove(const char *root, uint64_t recording)
{
	SCOPED(cache_entries) struct cache_entries entries = { 0 };

	list_copies(root, recording, &entries);
	vec__for_each(entry, &entries)
		error__free(cache__remove(root, &entry->id));
}
