/* profiler buildid-cache: the copies of binaries that recordings rely on. */
#include <errno.h>

#include "builtin/command.h"
#include "ui/stdio/console.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"
#include "util/symbol/save.h"

struct cache_args {
	struct words add, remove, purge;
	bool purge_all, list, verbose;
	uint64_t most_bytes, longest_unused; /* or 0 */
	char *root;
};

#define ARG(...) OPTION_FIELD(struct cache_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'a', "add", "FILES", "copy these binaries or debug files into the cache", ARG(add) },
	{ 'u', "update", "FILES", "the same as --add, which keeps the richest copy", ARG(add) },
	{ 'r', "remove", "FILES", "remove the copies of these very files, or these build ids",
	  ARG(remove) },
	{ 'p', "purge", "PATHS", "remove every version that was at these paths", ARG(purge) },
	{ 'P', "purge-all", NULL, "remove everything", ARG(purge_all) },
	{ 0, "max-size", "SIZE",
	  "remove what was last recorded longest ago, until this much is left",
	  ARG(most_bytes, option__size) },
	{ 0, "max-age", "DURATION", "remove what has not been recorded for this long, such as 30d",
	  ARG(longest_unused, option__duration) },
	{ 'l', "list", NULL, "list the build ids and their paths", ARG(list) },
	{ 'v', "verbose", NULL, "say what is added and removed", ARG(verbose) },
	{ 0 },
};

static struct error *add(const struct cache_args *args, const char *path)
{
	AUTO(dsos) struct dsos *dsos = dsos__new(&(struct symbol_config){ 0 }, NULL);
	struct dso *dso;

	TRY(dsos__open_file(dsos, path, &dso));
	TRY(dso__save(dso, args->root, NULL));
	if (args->verbose)
		console__say("Added %s %s", build_id__text(dso__build_id(dso)).hex, dso__path(dso));
	return NULL;
}

static struct error *remove_id(const struct cache_args *args, const struct build_id *id,
			       const char *name)
{
	struct error *error = cache__remove(args->root, id);

	if (error && error__code(error) == ENOENT) {
		error__free(error);
		return error__new("%s is not in the cache; --list shows what is", name);
	}
	if (!error && args->verbose)
		console__say("Removed %s %s", build_id__text(id).hex, name);
	return error;
}

static struct error *remove_file(const struct cache_args *args, const char *path)
{
	AUTO(dsos) struct dsos *dsos = dsos__new(&(struct symbol_config){ 0 }, NULL);
	struct recorded_file file;
	struct build_id id;
	struct dso *dso;

	if (access(path, F_OK) && build_id__parse(path, &id))
		return remove_id(args, &id, path);
	TRY(error__advise(dsos__open_file(dsos, path, &dso), "--purge removes by path alone"));
	dso__describe(dso, &file);
	return remove_id(args, file.cached_as.size ? &file.cached_as : &file.identity.build_id,
			 path);
}

/* A NULL @path stands for all. The file need not exist any more. */
static struct error *purge(const struct cache_args *args, const char *path)
{
	SCOPED(cache_entries) struct cache_entries entries = { 0 };
	AUTO_FREE char *directory = realpath(".", NULL);
	AUTO_FREE char *absolute = path ? realpath(path, NULL) : NULL;
	bool found = !path;

	if (path && !absolute)
		absolute = mem__printf("%s/%s", directory ?: "",
				       path + (text__starts_with(path, "./") ? 2 : 0));
	cache__list(args->root, &entries);
	vec__for_each(entry, &entries) {
		if (path && strcmp(entry->name, path) && strcmp(entry->name, absolute))
			continue;
		found = true;
		TRY(remove_id(args, &entry->id, entry->name));
	}
	return found ? NULL : error__new("%s is not in the cache; --list shows what is", path);
}

struct used_entry {
	const struct cache_entry *entry;
	struct cache_usage usage;
};

static int newest_first(const void *a, const void *b)
{
	const struct used_entry *left = a, *right = b;

	return COMPARE(right->usage.last_use, left->usage.last_use);
}

static struct error *trim(const struct cache_args *args)
{
	SCOPED(cache_entries) struct cache_entries entries = { 0 };
	AUTO_VEC VEC(struct used_entry) by_use = { 0 };
	uint64_t size = 0, now = clock__wall();

	cache__list(args->root, &entries);
	vec__for_each(entry, &entries)
		vec__push(&by_use,
			  (struct used_entry){ entry, cache__usage(args->root, &entry->id) });
	vec__sort(&by_use, newest_first);
	vec__for_each(used, &by_use) {
		uint64_t age = now - MIN(now, used->usage.last_use);

		size += used->usage.size;
		if (size > (args->most_bytes ?: UINT64_MAX) ||
		    age > (args->longest_unused ?: NEVER))
			TRY(remove_id(args, &used->entry->id, used->entry->name));
	}
	return NULL;
}

static void list(const struct cache_args *args)
{
	SCOPED(cache_entries) struct cache_entries entries = { 0 };
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	cache__list(args->root, &entries);
	vec__for_each(entry, &entries)
		printf("%s %s\n", build_id__text(&entry->id).hex,
		       text__printable(&scratch, entry->name));
}

static void cache_args__deinit(struct cache_args *args)
{
	words__deinit(&args->add);
	words__deinit(&args->remove);
	words__deinit(&args->purge);
	free(args->root);
}

static struct error *run(struct invocation *call)
{
	SCOPED(cache_args) struct cache_args args = { .root = cache__default_root() };

	TRY(invocation__parse(call, &args));

	bool trims = args.most_bytes || args.longest_unused;

	if (!args.add.len && !args.remove.len && !args.purge.len && !args.purge_all && !args.list &&
	    !trims)
		return error__new("say what to do: --add, --remove, --purge, --purge-all, "
				  "--max-size, --max-age or --list");
	if (trims)
		TRY(trim(&args));
	if (args.purge_all)
		TRY(purge(&args, NULL));
	vec__for_each(path, &args.purge)
		TRY(purge(&args, *path));
	vec__for_each(path, &args.remove)
		TRY(remove_file(&args, *path));
	vec__for_each(path, &args.add)
		TRY(add(&args, *path));
	if (args.list)
		list(&args);
	return NULL;
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.usage = "OPTIONS",
	.summary = "Manage the cache of recorded binaries",
	.options = options,
	.run = run,
};
