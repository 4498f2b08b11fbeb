#include <fnmatch.h>

#include "builtin/command.h"
#include "ui/stdio/console.h"
#include "util/base/text.h"
#include "util/event/catalog.h"

enum { NAME_WIDTH = 50 };

struct list_args {
	bool names_only;
};

#define ARG(...) OPTION_FIELD(struct list_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 0, "raw-dump", NULL, "only the names, for scripts", ARG(names_only) },
	{ 0 },
};

static const struct event_kind *kind_named(const char *word)
{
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

static struct error *run(struct invocation *call)
{
	SCOPED(catalog) struct catalog catalog = { 0 };
	AUTO(error) struct error *trouble = NULL;
	struct list_args args = { 0 };
	const struct catalog_entry *previous = NULL;

	TRY(invocation__parse(call, &args));
	for (const struct event_kind *kind = event_kinds; kind->name; kind++)
		if (might_want(call->argv, kind))
			trouble = error__first(trouble, kind->add(&catalog, kind));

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
	.usage = "[hw | sw | cache | pmu | tracepoint | PATTERN]...",
	.summary = "Show the events that -e takes on this machine",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
