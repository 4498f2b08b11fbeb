/* profiler list: the events that -e takes on this machine. */
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "builtin/command.h"
#include "ui/stdio/console.h"
#include "util/base/json.h"
#include "util/base/text.h"
#include "util/event/catalog.h"
#include "util/event/spec.h"
#include "util/probe/marker.h"
#include "util/probe/target-files.h"

enum { NAME_WIDTH = 50 };

struct list_args {
	bool names_only, json, details;
	const char *output, *unit;
};

#define ARG(...) OPTION_FIELD(struct list_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 0, "raw-dump", NULL, "only the names, for scripts", ARG(names_only) },
	{ 'j', "json", NULL, "an array of objects, with perf's keys", ARG(json) },
	{ 0, "unit", "PMU", "only the events that this PMU names", ARG(unit), .rare = true },
	{ 0, "details", NULL, "also how each is given to the kernel", ARG(details), .rare = true },
	{ 'o', "output", "FILE", "write here", ARG(output), .rare = true },
	{ 0 },
};

/* Markers belong to files, not to the machine, so the catalog cannot add them by itself. */
static const struct event_kind marker_kind = { "sdt", "usdt", .label = "SDT event" };

static bool is_file(const char *word)
{
	struct stat status;

	return !stat(word, &status) && S_ISREG(status.st_mode);
}

static const struct event_kind *kind_named(const char *word)
{
	if (!strcmp(word, marker_kind.name) || !strcmp(word, marker_kind.short_name) ||
	    (strchr(word, '/') && is_file(word)))
		return &marker_kind;
	for (const struct event_kind *kind = event_kinds; kind->name; kind++)
		if (!strcmp(word, kind->name) || !strcmp(word, kind->short_name))
			return kind;
	return NULL;
}

static bool name_matches(const char *pattern, const char *name)
{
	return name && (!fnmatch(pattern, name, FNM_CASEFOLD) || strcasestr(name, pattern));
}

static bool is_wanted(char *const *words, const struct catalog_entry *entry)
{
	for (char *const *word = words; *word; word++) {
		const struct event_kind *kind = kind_named(*word);

		if (kind ? kind == entry->kind :
			   name_matches(*word, entry->name) || name_matches(*word, entry->alias))
			return true;
	}
	return !*words;
}

static bool might_want(char *const *words, const struct event_kind *kind)
{
	for (char *const *word = words; *word; word++)
		if (!kind_named(*word) || kind_named(*word) == kind)
			return true;
	return !*words;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Those of the files among @words; if there are none, of the files in the build-id cache. */
static struct error *add_markers(struct catalog *catalog, char *const *words)
{
	SCOPED(words) struct words cached = { 0 }, names = { 0 };
	const char *file = NULL;

	for (char *const *word = words; *word; word++) {
		if (is_file(*word) &&
		    (strchr(*word, '/') || (word > words && kind_named(*words) == &marker_kind))) {
			file = *word;
			TRY(marker_names__add_file(&names, file));
		}
	}
	if (!file)
		target_files__add_cached(&cached);
	vec__for_each(path, &cached)
		error__free(marker_names__add_file(&names, *path));
	vec__sort(&names, compare_names);
	vec__for_each(name, &names)
		vec__push(&catalog->entries,
			  (struct catalog_entry){ arena__strdup(&catalog->names, *name),
						  .kind = &marker_kind });
	if (file && !names.len)
		return error__new("%s has no markers", file);
	if (!names.len && *words && kind_named(*words) == &marker_kind)
		return error__new(
			"no file in the build-id cache has markers; name one, as in 'profiler list sdt FILE'");
	return NULL;
}

static void keep_unit(struct catalog *catalog, const char *unit)
{
	AUTO_FREE char *prefix = mem__printf("%s/", unit);
	size_t kept = 0;

	vec__for_each(entry, &catalog->entries)
		if (text__starts_with(entry->name, prefix))
			catalog->entries.items[kept++] = *entry;
	catalog->entries.len = kept;
}

static void print_entry(const struct catalog_entry *entry, bool name_only)
{
	SCOPED(strbuf) struct strbuf names = { 0 };

	text__escape(&names, entry->name);
	if (name_only) {
		puts(strbuf__text(&names));
		return;
	}
	if (entry->alias)
		strbuf__printf(&names, " OR %s", entry->alias);
	printf("  %-*s [%s]\n", NAME_WIDTH, strbuf__text(&names), entry->kind->label);
}

static void print_encoding(const char *name)
{
	SCOPED(evlist) struct evlist parsed = { 0 };

	if (!succeeded(evlist__parse(&parsed, name)))
		return;
	vec__for_each(evsel, &parsed.events)
		printf("        type=%u,config=%#llx,config1=%#llx,config2=%#llx\n",
		       evsel->attr.type, (unsigned long long)evsel->attr.config,
		       (unsigned long long)evsel->attr.config1,
		       (unsigned long long)evsel->attr.config2);
}

static void write_json(const struct catalog *catalog, char *const *words)
{
	AUTO(json) struct json *json = json__new(stdout);

	json__begin_array(json, NULL);
	vec__for_each(entry, &catalog->entries) {
		if (!is_wanted(words, entry))
			continue;
		json__begin_object(json, NULL);
		json__string(json, "EventName", entry->name);
		if (entry->alias)
			json__string(json, "EventAlias", entry->alias);
		json__string(json, "EventType", entry->kind->label);
		json__end_object(json);
	}
	json__end_array(json);
}

static struct error *run(struct invocation *call)
{
	SCOPED(catalog) struct catalog catalog = { 0 };
	AUTO(error) struct error *trouble = NULL;
	struct list_args args = { 0 };
	const struct catalog_entry *previous = NULL;

	TRY(invocation__parse(call, &args));
	if (args.details && (args.json || args.names_only))
		return error__new("--details does not go with --json or --raw-dump");
	if (args.output && !freopen(args.output, "we", stdout))
		return error__system(errno, "%s", args.output);
	for (const struct event_kind *kind = event_kinds; kind->name; kind++)
		if (might_want(call->argv, kind))
			trouble = error__first(trouble, kind->add(&catalog, kind));
	if (might_want(call->argv, &marker_kind))
		trouble = error__first(trouble, add_markers(&catalog, call->argv));
	if (args.unit)
		keep_unit(&catalog, args.unit);
	if (args.json) {
		feedback__warn_of(console__feedback(), TAKE(trouble));
		write_json(&catalog, call->argv);
		putchar('\n');
		return NULL;
	}

	vec__for_each(entry, &catalog.entries) {
		if (!is_wanted(call->argv, entry))
			continue;
		if (!previous && !args.names_only) {
			feedback__warn_of(console__feedback(), TAKE(trouble));
			console__start_pager();
		}
		if (previous && previous->kind != entry->kind && !args.names_only)
			putchar('\n');
		print_entry(entry, args.names_only);
		if (args.details && entry->kind != &marker_kind)
			print_encoding(entry->name);
		previous = entry;
	}
	if (previous)
		return NULL;
	return TAKE(trouble) ?:
			       error__new("this machine has no such event; 'profiler list' shows "
						  "all that it has");
}

const struct command list_command = {
	.name = "list",
	.usage = "[hw | sw | cache | pmu | tracepoint | sdt [FILE] | PATTERN]...",
	.summary = "List the events that this machine has",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
