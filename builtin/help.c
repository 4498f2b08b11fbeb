#include "builtin/help.h"

#include "builtin/perf-options.h"
#include "util/base/text.h"

enum {
	HELP_COLUMN = 32,
	HELP_WIDTH = 68,
};

/* Programs look in --help for the options that they need, so that has them all. */
const struct option_spec help_options[] = {
	{ 'h', NULL, NULL, "show the common options", .offset = 0 },
	{ 0, "help", NULL, "show all options", .offset = 0 },
	{ 0, "help-all", NULL, "the same as --help", .rare = true },
	{ 0 },
};

/* Prints @text from HELP_COLUMN on. Of the first line, @used columns are already taken. */
static void print_wrapped(const char *text, int used)
{
	for (; *text; text += strspn(text, " "), used = 0) {
		const char *end = strlen(text) > HELP_WIDTH ? memrchr(text, ' ', HELP_WIDTH) : NULL;
		int length = (int)(end ? (size_t)(end - text) : strlen(text));

		printf("%*s%.*s\n", HELP_COLUMN - used, "", length, text);
		text += length;
	}
}

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c%s", spec->letter, spec->name ? ", " : "") :
				   printf("      ");

	if (spec->name)
		width += printf("--%s", spec->name);
	if (spec->value)
		width += printf("%s%s", text__starts_with(spec->value, "[=") ? "" : " ",
				spec->value);
	if (width >= HELP_COLUMN - 1) {
		putchar('\n');
		width = 0;
	}
	print_wrapped(spec->help, width);
	if (spec->choices) {
		SCOPED(strbuf) struct strbuf choices = { 0 };

		spec->choices(&choices);
		print_wrapped(strbuf__text(&choices), 0);
	}
}

/* @heading is printed before the next option, so a group that shows none has no heading. */
static void print_options(const struct option_spec *table, bool all, const char **heading)
{
	for (const struct option_spec *spec = table; spec && spec->help; spec++) {
		if (spec->rare && !all)
			continue;
		if (spec->group) {
			*heading = *spec->help ? spec->help : *heading;
			print_options(spec->group, all, heading);
			continue;
		}
		if (*heading)
			printf("\n%s:\n", TAKE(*heading));
		print_option(spec);
	}
}

static void print_needless_options(const struct command *command)
{
	const char *heading = "\nAccepted for perf's sake; they change nothing:\n";

	for (const struct perf_option *option = needless_options; option->commands; option++) {
		if (!perf_option__is_of(option, command))
			continue;
		fputs(TAKE(heading) ?: "", stdout);
		print_option(&option->spec);
	}
}

void command__print_help(const struct command *command, bool all)
{
	const char *heading = NULL;

	printf("usage: profiler %s %s\n\n%s.\n\n", command->name, command->usage, command->summary);
	print_options(help_options, all, &heading);
	print_options(command->options, all, &heading);
	if (all)
		print_needless_options(command);
}
