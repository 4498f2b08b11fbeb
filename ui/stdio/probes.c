#include "ui/stdio/probes.h"

#include "ui/stdio/console.h"
#include "util/base/file.h"
#include "util/base/text.h"

enum {
	EVENT_WIDTH = 20,
	TAB_WIDTH = 8,
	LARGEST_SOURCE = 256 << 20,
	MOST_EVENTS_IN_HINT = 3,
};

void probes__print_line(const char *format, ...)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	AUTO_FREE char *line = FORMAT_ARGUMENTS(format);

	puts(text__printable(&scratch, line));
}

void probe__print(const struct probe *probe, struct describer *describer)
{
	AUTO_FREE char *name = mem__printf("%s:%s", probe->group, probe->event);
	SCOPED(strbuf) struct strbuf description = { 0 };

	describer__describe(describer, probe, &description);
	probes__print_line("  %-*s (%s)", EVENT_WIDTH, name, strbuf__text(&description));
}

static size_t count_events(const struct probes *probes)
{
	size_t count = 0;

	vec__for_each(probe, &probes->list)
		count += probes__is_first(probes, probe);
	return count;
}

/* Names all of @probes for -e: one by one, or by a pattern if there are many. */
static void add_events(struct strbuf *out, const struct probes *probes)
{
	const struct probe *first = probes->list.items;
	size_t common = strlen(first->event);
	bool one_group = true;

	vec__for_each(probe, &probes->list) {
		one_group &= !strcmp(probe->group, first->group);
		while (strncmp(probe->event, first->event, common) != 0)
			common--;
	}
	if (count_events(probes) > MOST_EVENTS_IN_HINT && one_group) {
		strbuf__printf(out, "'%s:%.*s*'", first->group, (int)common, first->event);
		return;
	}
	vec__for_each(probe, &probes->list)
		if (probes__is_first(probes, probe))
			strbuf__printf(out, "%s%s:%s", probe == first ? "" : ",", probe->group,
				       probe->event);
}

void probes__print_added(const struct probes *probes, struct describer *describer, bool dry_run)
{
	SCOPED(strbuf) struct strbuf events = { 0 };
	bool many = count_events(probes) > 1;

	printf("%s new event%s:\n", dry_run ? "Would add" : "Added", many ? "s" : "");
	vec__for_each(probe, &probes->list)
		if (probes__is_first(probes, probe))
			probe__print(probe, describer);
	if (dry_run)
		return;
	add_events(&events, probes);
	printf("\nRecord %s with:\n\n\tprofiler record -e %s COMMAND\n\n", many ? "them" : "it",
	       strbuf__text(&events));
}

/* Tries ever shorter tails of @path under @directory. */
static struct error *read_source(const char *path, const char *directory, struct strbuf *text)
{
	for (const char *tail = path; directory && tail; tail = strchr(tail + 1, '/')) {
		AUTO_FREE char *moved = mem__printf("%s/%s", directory, tail);

		if (succeeded(file__read(moved, LARGEST_SOURCE, text)))
			return NULL;
	}
	return error__advise(file__read(path, LARGEST_SOURCE, text),
			     "say where the sources are with -s");
}

/* A @number below 0 is left out. */
static void print_source_line(int64_t number, const char *line)
{
	SCOPED(strbuf) struct strbuf text = { 0 }, scratch = { 0 };

	for (; *line && strcmp(line, "\r") != 0; line++) {
		if (*line == '\t')
			strbuf__repeat(&text, ' ', TAB_WIDTH - text.len % TAB_WIDTH);
		else
			strbuf__putc(&text, *line);
	}
	line = text__printable(&scratch, strbuf__text(&text));
	if (number >= 0)
		printf("%7lld  %s\n", (long long)number, line);
	else
		printf("%s%*s%s%s\n", console__colour(COLOUR_BLUE), *line ? 9 : 0, "", line,
		       console__colour(COLOUR_NONE));
}

static int brace_balance(const char *line)
{
	int balance = 0;

	for (; *line; line++)
		balance += (*line == '{') - (*line == '}');
	return balance;
}

struct error *excerpt__print(const struct excerpt *excerpt, const char *source_directory)
{
	SCOPED(strbuf) struct strbuf source = { 0 };
	const uint32_t *next = excerpt->probeable.items, *end = next + excerpt->probeable.len;
	uint32_t last_read = 0;
	int depth = 0;

	TRY(read_source(excerpt->path, source_directory, &source));
	strbuf__text(&source);

	char *rest = source.items;

	for (uint32_t number = 1; rest && *rest && number <= excerpt->last; number++) {
		const char *line = strsep(&rest, "\n");
		bool probeable = next < end && *next == number;

		while (next < end && *next <= number)
			next++;
		last_read = number;
		if (number == excerpt->first)
			probes__print_line("<%s%s%s:%u>", excerpt->function ?: "",
					   excerpt->function ? "@" : "", excerpt->path,
					   number - excerpt->base);
		if (number >= excerpt->first)
			print_source_line(probeable ? (int64_t)(number - excerpt->base) : -1, line);
		/* Debug info does not say where a function ends, but its braces do. */
		depth += number >= excerpt->base ? brace_balance(line) : 0;
		if (excerpt->function && next == end && depth <= 0)
			break;
	}
	if (last_read < excerpt->base)
		return error__new("%s ends before %s starts; has it changed since the build?",
				  excerpt->path, excerpt->function);
	if (last_read < excerpt->first)
		return error__new("%s ends at line %u", excerpt->function ?: excerpt->path,
				  last_read - excerpt->base);
	return NULL;
}

void site_listings__print(const struct site_listings *site_listings, const char *point)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	probes__print_line("Available variables at %s", point);
	vec__for_each(site_listing, site_listings) {
		printf("\t@<%s>\n", text__printable(&scratch, site_listing->place));
		if (!site_listing->variables.len)
			puts("\t\t(No matched variables)");
		vec__for_each(variable, &site_listing->variables) {
			printf("\t\t%s", text__printable(&scratch, variable->type));
			printf("\t%s", text__printable(&scratch, variable->name));
			if (variable->obstacle)
				printf("\t(%s)",
				       variable->obstacle + strcspn(variable->obstacle, " ") + 1);
			putchar('\n');
		}
	}
}
