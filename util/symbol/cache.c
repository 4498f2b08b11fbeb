#include "util/symbol/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>

#include "util/base/file.h"
#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/symbol/binary.h"

#define LINKS ".build-id"
#define FROM_LINK_TO_ROOT "../../"

enum { PRIVATE_DIRECTORY = 0700 };

char *cache__default_root(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	return chosen && *chosen ? mem__strdup(chosen) : mem__printf("%s/.debug", home ?: ".");
}

char *cache__entry_path(const char *root, const struct build_id *id)
{
	struct build_id_text text = build_id__text(id);

	return mem__printf("%s/" LINKS "/%.2s/%s", root, text.hex, text.hex + 2);
}

char *cache__member_path(const char *root, const struct build_id *id, const char *member)
{
	AUTO_FREE char *entry = cache__entry_path(root, id);

	return mem__printf("%s/%s", entry, member);
}

/* Appends the parts of @name to @path, making each a directory of our own and following no link. */
static struct error *descend(struct strbuf *path, const char *name)
{
	SCOPED(words) struct words parts = { 0 };
	struct stat status;

	words__split(&parts, name, "/");
	vec__for_each(part, &parts) {
		strbuf__printf(path, "/%s", strcmp(*part, "..") ? *part : "__");

		const char *directory = strbuf__text(path);

		if ((mkdir(directory, PRIVATE_DIRECTORY) && errno != EEXIST) ||
		    lstat(directory, &status))
			return error__system(errno, "cannot create %s", directory);
		if (!S_ISDIR(status.st_mode))
			return error__new("%s is not a directory; remove it", directory);
	}
	return NULL;
}

/* @path without links, if it exists and lies inside @root; else NULL. */
static char *resolve_within(const char *root, const char *path)
{
	AUTO_FREE char *real_root = realpath(root, NULL);
	AUTO_FREE char *real = realpath(path, NULL);

	if (!real_root || !real || !text__starts_with(real, real_root) ||
	    real[strlen(real_root)] != '/')
		return NULL;
	return TAKE(real);
}

static bool is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static struct error *replace_link(const char *target, const char *link)
{
	AUTO_FREE char *temporary = mem__printf("%s.tmp-%d", link, gettid());

	unlink(temporary);
	if (symlink(target, temporary) || rename(temporary, link))
		return error__system(errno, "cannot create %s", link);
	return NULL;
}

struct error *cache__make_entry(const char *root, const struct build_id *id, const char *name,
				char **directory)
{
	struct build_id_text text = build_id__text(id);
	AUTO_FREE char *link = cache__entry_path(root, id);
	AUTO_FREE char *existing = resolve_within(root, link);

	if (existing && is_directory(existing)) {
		*directory = TAKE(existing);
		return NULL;
	}

	AUTO_FREE char *link_folder = mem__printf(LINKS "/%.2s", text.hex);
	SCOPED(strbuf) struct strbuf path = { 0 };

	TRY(file__make_directories(root, PRIVATE_DIRECTORY));
	strbuf__puts(&path, root);
	TRY(descend(&path, link_folder));
	path.len = strlen(root);
	TRY(descend(&path, name));
	TRY(descend(&path, text.hex));

	AUTO_FREE char *target = mem__printf(FROM_LINK_TO_ROOT "%s",
					     strbuf__text(&path) + strlen(root) + 1);

	TRY(replace_link(target, link));
	*directory = strbuf__take(&path);
	return NULL;
}

static struct error *stage(struct staged_file *file, const char *directory, const char *member,
			   const void *bytes, size_t size)
{
	AUTO_FREE char *path = mem__printf("%s/%s", directory, member);

	TRY(staged_file__create(file, path));
	return file__write_all(file->fd, path, bytes, size);
}

struct error *cache__write(const char *directory, const char *member, const void *bytes,
			   size_t size)
{
	SCOPED(staged_file) struct staged_file file = { 0 };

	TRY(stage(&file, directory, member, bytes, size));
	return staged_file__publish(&file);
}

struct error *cache__write_binary(const char *directory, const char *member,
				  const struct binary *binary)
{
	uint64_t mtime_ns = binary->file.mtime_ns;
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
				    { mtime_ns / NSEC_PER_SEC, mtime_ns % NSEC_PER_SEC } };
	UNUSED AUTO_CLOSE int lease = binary__lease(binary);
	SCOPED(staged_file) struct staged_file file = { 0 };
	struct error *error = stage(&file, directory, member, binary->bytes, binary->size);

	/* A mixture of two files would give wrong names for as long as it was cached. */
	if (!binary__is_intact(binary)) {
		error__free(error);
		return error__system(ENOENT, "the file that was mapped");
	}
	TRY(error);
	if (mtime_ns)
		futimens(file.fd, times);
	return staged_file__publish(&file);
}

static bool read_entry(const char *link, struct cache_entry *entry)
{
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0 ||
	    !text__starts_with(target, FROM_LINK_TO_ROOT) ||
	    !build_id__parse(text__basename(target), &entry->id))
		return false;

	const char *name = dirname(target + strlen(FROM_LINK_TO_ROOT));

	entry->name = mem__printf("%s%s", strchr("[/", name[0]) ? "" : "/", name);
	return true;
}

static int by_name(const void *a, const void *b)
{
	const struct cache_entry *left = a, *right = b;

	return strcmp(left->name, right->name) ?: memcmp(&left->id, &right->id, sizeof(left->id));
}

static void list_links(const char *root, const char *pattern, struct cache_entries *entries)
{
	struct cache_entry entry;
	glob_t links = { 0 };

	file__glob(root, pattern, &links);
	for (size_t i = 0; i < links.gl_pathc; i++)
		if (read_entry(links.gl_pathv[i], &entry))
			vec__push(entries, entry);
	globfree(&links);
	vec__sort(entries, by_name);
}

void cache__list(const char *root, struct cache_entries *entries)
{
	list_links(root, "/" LINKS "/*/*", entries);
}

void cache__list_from(const char *root, const struct build_id *prefix,
		      struct cache_entries *entries)
{
	AUTO_FREE char *start = cache__entry_path(root, prefix);

	list_links(start, "*", entries);
}

void cache__list_members(const char *root, const struct build_id *id, struct words *members)
{
	AUTO_FREE char *link = cache__entry_path(root, id);
	AUTO_FREE char *entry = resolve_within(root, link);
	glob_t paths = { 0 };

	if (entry)
		file__glob(entry, "/*", &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		vec__push(members, mem__strdup(text__basename(paths.gl_pathv[i])));
	globfree(&paths);
}

void cache__note_use(const char *root, const struct build_id *id)
{
	AUTO_FREE char *link = cache__entry_path(root, id);

	utimensat(AT_FDCWD, link, NULL, AT_SYMLINK_NOFOLLOW);
}

struct cache_usage cache__usage(const char *root, const struct build_id *id)
{
	AUTO_FREE char *link = cache__entry_path(root, id);
	struct cache_usage usage = { 0 };
	glob_t members = { 0 };
	struct stat status;

	if (!lstat(link, &status))
		usage.last_use = file__mtime_ns(&status);
	file__glob(link, "/*", &members);
	for (size_t i = 0; i < members.gl_pathc; i++)
		if (!lstat(members.gl_pathv[i], &status))
			usage.size += status.st_size / MAX(status.st_nlink, 1);
	globfree(&members);
	return usage;
}

void cache_entries__deinit(struct cache_entries *entries)
{
	vec__for_each(entry, entries)
		free(entry->name);
	vec__free(entries);
}

/* In perf's first layout an entry was a single file. */
static struct error *remove_entry(const char *path)
{
	DIR *members = opendir(path);

	for (struct dirent *member; members && (member = readdir(members));)
		unlinkat(dirfd(members), member->d_name, 0);
	if (members)
		closedir(members);
	return remove(path) ? error__system(errno, "cannot remove %s", path) : NULL;
}

struct error *cache__remove(const char *root, const struct build_id *id)
{
	AUTO_FREE char *link = cache__entry_path(root, id);
	AUTO_FREE char *entry = resolve_within(root, link);
	AUTO_FREE char *link_folder = mem__strdup(link);
	AUTO_FREE char *real_link_folder = resolve_within(root, dirname(link_folder));

	if (!real_link_folder || (unlink(link) && errno == ENOENT))
		return error__system(ENOENT, "%s", link);
	if (!entry || strcmp(text__basename(entry), build_id__text(id).hex))
		return NULL;
	TRY(remove_entry(entry));
	/* Each JIT that ever ran would otherwise leave an empty folder. */
	AUTO_FREE char *folder = resolve_within(root, dirname(entry));

	if (folder)
		rmdir(folder);
	return NULL;
}
