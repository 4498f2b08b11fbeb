#include "util/symbol/locations.h"

#include <fts.h>
#include <inttypes.h>

#include "util/base/text.h"
#include "util/symbol/cache.h"

enum {
	ANY = ~0,
	VDSO = 1 << DSO_VDSO,
	KERNEL = 1 << DSO_KERNEL,
	MODULE = 1 << DSO_MODULE,
};

/*
 * A row is tried for each value of its {variables}, so not at all if one has none. {root} is
 * --symfs, or else both our root and that of the process's mount namespace.
 */
static const struct search_location {
	const char *pattern;
	int kinds;
	int flags;
} locations[] = {
	{ "{given}", ANY, HOLDS_CODE | PRESUMED },
	{ "{cache}/elf", ANY, HOLDS_CODE },
	{ "{cache}/elf-{layout}", ANY, HOLDS_CODE },
	{ "{cache}/vdso", VDSO, HOLDS_CODE },
	{ "{cache}/debug", ANY, HOLDS_DEBUG_INFO },
	{ "{cache}/alt", ANY, HOLDS_ALT },
	{ "{root}{dir}/{name}", ANY, HOLDS_CODE | PRESUMED | IN_PLACE },
	{ "{root}{module}", MODULE, HOLDS_CODE | PRESUMED },
	{ "{symfs}/.debug/.build-id/{id}/elf", ANY, HOLDS_CODE },
	{ "{symfs}/.debug/.build-id/{id}/debug", ANY, HOLDS_DEBUG_INFO },
	{ "{symfs}/{name}", ANY, HOLDS_CODE | PRESUMED },
	{ "{root}/usr/lib/debug/.build-id/{id}.debug", ANY, HOLDS_DEBUG_INFO },
	{ "{root}{dir}/{link}", ANY, HOLDS_DEBUG_INFO | BY_DEBUGLINK },
	{ "{root}{dir}/.debug/{link}", ANY, HOLDS_DEBUG_INFO | BY_DEBUGLINK },
	{ "{root}/usr/lib/debug{dir}/{link}", ANY, HOLDS_DEBUG_INFO | BY_DEBUGLINK },
	{ "{root}/usr/lib/debug{dir}/{name}.debug", ANY, HOLDS_DEBUG_INFO }, /* Fedora */
	{ "{root}/usr/lib/debug{dir}/{name}", ANY, HOLDS_DEBUG_INFO }, /* Ubuntu */
	{ "{root}/usr/lib/debug{dir-without-usr}/{name}", ANY, HOLDS_DEBUG_INFO },
	{ "{root}{dir}/.debug/{name}", ANY, HOLDS_DEBUG_INFO }, /* OpenEmbedded */
	{ "{root}/usr/lib/debug/boot/vmlinux-{release}", KERNEL, HOLDS_CODE },
	{ "{root}/usr/lib/debug/lib/modules/{release}/vmlinux", KERNEL, HOLDS_CODE },
	{ "{root}/lib/modules/{release}/build/vmlinux", KERNEL, HOLDS_CODE },
	{ "{root}/boot/vmlinux-{release}", KERNEL, HOLDS_CODE },
	{ "{root}/lib/modules/{release}/vdso/vdso64.so", VDSO, HOLDS_CODE },
	{ "{root}/usr/lib/debug/.build-id/{alt-id}.debug", ANY, HOLDS_ALT },
	{ "{root}{absolute-alt}", ANY, HOLDS_ALT },
	{ "{debug-dir}/{relative-alt}", ANY, HOLDS_ALT },
	{ "{root}{dir}/{relative-alt}", ANY, HOLDS_ALT },
};

struct placeholder {
	const char *name;
	const char *value;
};

struct variables {
	VEC(struct placeholder) list;
	struct arena arena;
};

static void variables__deinit(struct variables *variables)
{
	vec__free(&variables->list);
	arena__deinit(&variables->arena);
}

static void define(struct variables *variables, const char *name, const char *value)
{
	if (value)
		vec__push(&variables->list,
			  (struct placeholder){ name, arena__strdup(&variables->arena, value) });
}

static void define_id(struct variables *variables, const char *name, struct build_id_text text)
{
	if (*text.hex)
		define(variables, name,
		       arena__printf(&variables->arena, "%.2s/%s", text.hex, text.hex + 2));
}

static const char *directory_of(struct variables *variables, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena__strndup(&variables->arena, path, slash - path) : ".";
}

char *module_name(const char *path)
{
	const char *base = text__basename(path) + (path[0] == '[');
	const char *suffix = strstr(base, ".ko") ?: strchrnul(base, ']');
	char *name = mem__strndup(base, suffix - base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* A recording may give a module only by its name, or with another compression than it has here. */
static void define_module(struct variables *variables, const struct origin *origin)
{
	const char *root = origin->symfs ?: "";
	AUTO_FREE char *top = mem__printf("%s/lib/modules/%s", root, origin->release);
	FTS *tree = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT,
			     NULL);

	for (FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (!strstr(entry->fts_name, ".ko"))
			continue;

		AUTO_FREE char *name = module_name(entry->fts_name);

		if (!strcmp(name, origin->module))
			define(variables, "module", entry->fts_path + strlen(root));
	}
	if (tree)
		fts_close(tree);
}

static void define_origin(struct variables *variables, const struct origin *origin)
{
	const struct build_id *cache_id = origin__cache_id(origin);
	AUTO_FREE char *entry = cache_id->size ? cache__entry_path(origin->cache, cache_id) : NULL;

	define(variables, "cache", entry);
	if (origin->recorded.layout)
		define(variables, "layout",
		       arena__printf(&variables->arena, "%" PRIx64, origin->recorded.layout));
	define(variables, "given", origin->given);
	define(variables, "symfs", origin->symfs);
	define(variables, "release", origin->release);
	if (origin->path[0] != '[') {
		const char *directory = directory_of(variables, origin->path);

		define(variables, "dir", directory);
		define(variables, "name", text__basename(origin->path));
		if (text__starts_with(directory, "/usr/"))
			define(variables, "dir-without-usr", directory + strlen("/usr"));
	}
	if (origin->module && origin->release && !strchr(origin->release, '/'))
		define_module(variables, origin);
}

static void define_path_parts(struct variables *variables, const struct path_parts *path_parts)
{
	const struct binary *binary = path_parts->binary, *debug = path_parts->debug;

	define_origin(variables, path_parts->origin);
	define_id(variables, "id", origin__id_text(path_parts->origin, binary));
	if (binary)
		define(variables, "link", binary->debuglink);
	if (!debug || !debug->altlink)
		return;

	AUTO_FREE char *real = debug->file.path ? realpath(debug->file.path, NULL) : NULL;

	define_id(variables, "alt-id", build_id__text(&debug->alt_id));
	define(variables, debug->altlink[0] == '/' ? "absolute-alt" : "relative-alt",
	       debug->altlink);
	if (real)
		define(variables, "debug-dir", directory_of(variables, real));
}

static void add_place(struct places *places, char *path, int flags)
{
	vec__for_each(earlier, places)
		if (!strcmp(earlier->path, path)) {
			free(path);
			return;
		}
	vec__push(places, (struct place){ path, flags });
}

/* Adds @start followed by @pattern, for each combination of its variables' values. */
static void expand(struct places *places, const struct variables *variables, const char *start,
		   const char *pattern, int flags)
{
	const char *open = strchr(pattern, '{');

	if (!open) {
		add_place(places, mem__printf("%s%s", start, pattern), flags);
		return;
	}

	size_t length = strcspn(open + 1, "}");

	vec__for_each(variable, &variables->list) {
		if (strncmp(variable->name, open + 1, length) || variable->name[length])
			continue;

		AUTO_FREE char *longer = mem__printf("%s%.*s%s", start, (int)(open - pattern),
						     pattern, variable->value);

		expand(places, variables, longer, strchr(open, '}') + 1, flags);
	}
}

/* NULL unless the process is still running, and sees other files than we do. */
static char *foreign_root(const struct origin *origin)
{
	AUTO_FREE char *namespace = mem__printf("/proc/%u/ns/mnt", origin->pid);
	struct stat ours, theirs;

	if (origin->kind != DSO_FILE || !origin->local || origin->symfs ||
	    stat(namespace, &theirs) || stat("/proc/self/ns/mnt", &ours) ||
	    ours.st_ino == theirs.st_ino)
		return NULL;
	return mem__printf("/proc/%u/root", origin->pid);
}

void places__list(struct places *places, const struct path_parts *path_parts, int wanted)
{
	const struct origin *origin = path_parts->origin;
	SCOPED(variables) struct variables variables = { 0 };
	AUTO_FREE char *process_root = foreign_root(origin);

	define_path_parts(&variables, path_parts);
	array__for_each(location, locations) {
		const char *pattern = location->pattern;
		int flags = location->flags & ~(origin->symfs ? IN_PLACE : 0);

		if (!(flags & wanted) || !(location->kinds & 1 << origin->kind))
			continue;
		if (!text__starts_with(pattern, "{root}")) {
			expand(places, &variables, "", pattern, flags);
			continue;
		}
		pattern += strlen("{root}");
		if (process_root)
			expand(places, &variables, process_root, pattern, flags & ~PRESUMED);
		expand(places, &variables, origin->symfs ?: "", pattern, flags);
	}
}

void places__deinit(struct places *places)
{
	vec__for_each(place, places)
		free(place->path);
	vec__free(places);
}
