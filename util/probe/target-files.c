#include "util/probe/target-files.h"

#include "util/base/file.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"

enum { LARGEST_LISTING = 64 << 20 };

/* Takes @path. A file that is there under another name is not added again. */
static void add_file(struct words *paths, char *path)
{
	AUTO_FREE char *owned = path;
	struct stat status;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	vec__for_each(known, paths)
		if (file__is_at(&status, *known))
			return;
	vec__push(paths, TAKE(owned));
}

/* NULL unless it is the command that is measured. */
static char *find_command(const struct target_options *target)
{
	const char *name = target->command ? target->command[0] : NULL;

	return name && !target->pids.len && !target->tids.len ? subprocess__find(name) : NULL;
}

static void list_tasks(const struct target_options *target, struct u32_vec *tasks)
{
	vec__append(tasks, target->pids.items, target->pids.len);
	vec__append(tasks, target->tids.items, target->tids.len);
}

void target_files__add_programs(struct words *paths, const struct target_options *target)
{
	AUTO_VEC struct u32_vec tasks = { 0 };

	list_tasks(target, &tasks);
	vec__for_each(task, &tasks)
		add_file(paths, mem__printf("/proc/%u/exe", *task));
	add_file(paths, find_command(target));
}

/* By their mappings, they are found even if they were deleted, or are in a container. */
static void add_mapped(struct words *paths, uint32_t task)
{
	AUTO_FREE char *maps = mem__printf("/proc/%u/maps", task);
	SCOPED(strbuf) struct strbuf text = { 0 };
	SCOPED(words) struct words lines = { 0 };

	error__free(file__read(maps, LARGEST_LISTING, &text));
	words__split(&lines, strbuf__text(&text), "\n");
	vec__for_each(line, &lines) {
		char *rest;
		unsigned long long start = strtoull(*line, &rest, 16);
		unsigned long long end = strtoull(rest + !!*rest, &rest, 16);

		if (text__starts_with(rest, " r-x") && strchr(rest, '/'))
			add_file(paths,
				 mem__printf("/proc/%u/map_files/%llx-%llx", task, start, end));
	}
}

/* ldd's lines end in "PATH (ADDRESS)". */
static void add_linked(struct words *paths, const char *program)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	SCOPED(words) struct words lines = { 0 };

	error__free(subprocess__capture((const char *const[]){ "ldd", "--", program, NULL },
					LARGEST_LISTING, &text));
	words__split(&lines, strbuf__text(&text), "\n");
	vec__for_each(line, &lines) {
		const char *arrow = strstr(*line, "=> "), *end = strrchr(*line, '(');
		const char *path = arrow ? arrow + strlen("=> ") : *line;

		if (end && end > path)
			add_file(paths, mem__strndup(path, end - path - 1));
	}
}

void target_files__add_libraries(struct words *paths, const struct target_options *target)
{
	AUTO_FREE char *command = find_command(target);
	AUTO_VEC struct u32_vec tasks = { 0 };

	list_tasks(target, &tasks);
	vec__for_each(task, &tasks)
		add_mapped(paths, *task);
	if (command)
		add_linked(paths, command);
}

void target_files__add_cached(struct words *paths)
{
	SCOPED(cache_entries) struct cache_entries entries = { 0 };
	AUTO_FREE char *root = cache__default_root();

	if (root)
		cache__list(root, &entries);
	vec__for_each(entry, &entries)
		if (entry->name[0] == '/' &&
		    (entry == entries.items || strcmp(entry->name, entry[-1].name)) &&
		    !access(entry->name, R_OK))
			vec__push(paths, mem__strdup(entry->name));
}
