#include "util/annotate/source-files.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/kinds.h"

enum { LARGEST_SOURCE = 64 << 20, LONGEST_LINE = 1000, TAB_WIDTH = 8 };

/* Frees @path. */
static bool try_path(struct source_file *file, char *path)
{
	SCOPED(strbuf) struct strbuf contents = { 0 };
	AUTO_FREE char *owned = path;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	/* Files in /proc have no size, and reading some of them blocks or consumes data. */
	if (!succeeded(file__open_regular(owned, &fd, &status)) || !status.st_size ||
	    !succeeded(file__read_fd(fd, owned, LARGEST_SOURCE, &contents)))
		return false;
	file->mtime_ns = file__mtime_ns(&status);
	file->contents = strbuf__take(&contents);
	for (char *rest = file->contents, *line; (line = strsep(&rest, "\n")) && (rest || *line);)
		vec__push(&file->lines, line);
	return true;
}

static bool try_mapped(struct source_file *file, const char *name, const char *mapping)
{
	size_t length = strcspn(mapping, "=");

	if (strncmp(name, mapping, length) || (name[length] != '/' && mapping[length - 1] != '/'))
		return false;
	return try_path(file, mem__printf("%s/%s", mapping + length + 1, name + length));
}

static bool try_prefixed(struct source_file *file, const char *name, const char *prefix,
			 unsigned int strip)
{
	for (const char *slash; strip-- && (slash = strchr(name + 1, '/'));)
		name = slash;
	return try_path(file, mem__printf("%s/%s", prefix, name));
}

/* Tries ever shorter tails of @name, down to the bare file name. */
static bool try_under(struct source_file *file, const char *name, const char *directory)
{
	for (const char *tail = name; tail && *tail; tail = strchr(tail + 1, '/'))
		if (try_path(file, mem__printf("%s/%s", directory, tail)))
			return true;
	return false;
}

static bool find(struct source_file *file, const char *name, const struct annotate_config *config)
{
	vec__for_each(mapping, &config->source_maps)
		if (try_mapped(file, name, *mapping))
			return true;
	if (config->prefix && try_prefixed(file, name, config->prefix, config->prefix_strip))
		return true;
	if (try_path(file, mem__strdup(name)))
		return true;
	vec__for_each(directory, &config->source_dirs)
		if (try_under(file, name, *directory))
			return true;
	return false;
}

uint32_t source_files__open(struct source_files *files, const char *name)
{
	const uint64_t *known = u64_map__find(&files->numbers, (uintptr_t)name);

	if (known)
		return *known;

	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *printable = text__printable(&scratch, name);
	uint32_t number = 0;

	while (number < files->list.len && strcmp(files->list.items[number].name, printable))
		number++;
	if (number == files->list.len) {
		struct source_file *file = vec__extend(&files->list, 1);

		file->name = arena__strdup(files->arena, printable);
		file->found = find(file, name, files->config);
	}
	return *u64_map__at(&files->numbers, (uintptr_t)name) = number;
}

const char *source_files__text(struct source_files *files, uint32_t file, uint32_t line)
{
	const struct string_vec *lines = &files->list.items[file].lines;
	SCOPED(strbuf) struct strbuf spaced = { 0 }, scratch = { 0 };

	if (!line || line > lines->len)
		return NULL;
	for (const char *at = lines->items[line - 1]; *at && spaced.len < LONGEST_LINE; at++) {
		if (*at == '\t')
			strbuf__repeat(&spaced, ' ', TAB_WIDTH - spaced.len % TAB_WIDTH);
		else if (*at != '\r' || at[1])
			strbuf__putc(&spaced, *at);
	}
	return arena__strdup(files->arena, text__printable(&scratch, strbuf__text(&spaced)));
}

void source_files__add_notes(struct source_files *files, struct dso *dso, struct string_vec *notes)
{
	const struct elf_file *debug = dso__debug_file(dso);
	const struct source_file *missing = NULL;
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	size_t missing_count = 0;

	vec__for_each(file, &files->list) {
		if (!file->found && !missing_count++)
			missing = file;
		if (file->found && debug && debug->mtime_ns && file->mtime_ns > debug->mtime_ns)
			vec__push(
				notes,
				arena__printf(files->arena,
					      "%s is newer than the binary, so the lines shown may "
					      "not be the ones that ran; rebuild and record again",
					      file->name));
	}
	if (missing)
		vec__push(
			notes,
			arena__printf(files->arena,
				      "no source: %s%s not found; use --source-dir or --source-map",
				      missing->name,
				      missing_count > 1 ? " and other files were" : " was"));
	if (!files->list.len)
		vec__push(notes, arena__printf(files->arena,
					       "no source: %s has no debug info for this code; %s",
					       text__printable(&scratch, dso__name(dso)),
					       dso__traits(dso)->without_lines));
}

void source_files__deinit(struct source_files *files)
{
	vec__for_each(file, &files->list) {
		free(file->contents);
		vec__free(&file->lines);
	}
	vec__free(&files->list);
	u64_map__deinit(&files->numbers);
}
