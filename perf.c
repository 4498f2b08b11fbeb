/* The command table, and dispatch. */
#include "builtin/command.h"
#include "ui/stdio/console.h"
#include "util/base/file.h"
#include "util/base/text.h"

extern const struct command record_command, report_command, annotate_command, script_command,
	top_command, export_command, diff_command, stat_command, list_command, evlist_command,
	probe_command, trace_command, mem_command, c2c_command, calls_command, addr2line_command,
	buildid_list_command, buildid_cache_command, archive_command;

static const struct command *const commands[] = {
	&record_command,       &report_command,	       &annotate_command, &script_command,
	&top_command,	       &export_command,	       &diff_command,	  &stat_command,
	&list_command,	       &evlist_command,	       &probe_command,	  &trace_command,
	&mem_command,	       &c2c_command,	       &calls_command,	  &addr2line_command,
	&buildid_list_command, &buildid_cache_command, &archive_command,
};

/* perf's commands whose job one recording and the usual views do here. */
static const struct signpost {
	const char *name, *job, *report;
} signposts[] = {
	{ "sched", "how long threads waited for a CPU", "-e runqueue-time --sort tid" },
	{ "lock", "which locks threads waited for, and who held them",
	  "-e offcpu-time --sort lock,waker" },
};

static void print_overview(void)
{
	puts("usage: profiler COMMAND [OPTIONS]\n");
	array__for_each(command, commands)
		printf("  %-15s%s\n", (*command)->name, (*command)->summary);
	puts("\nStart with 'profiler record -g PROGRAM', then 'profiler report'.\n"
	     "'profiler COMMAND -h' lists a command's options.");
}

static struct error *find_command(const char *name, const struct command **found)
{
	struct suggestion suggestion = { .typed = name };

	array__for_each(command, commands) {
		if (!strcmp((*command)->name, name)) {
			*found = *command;
			return NULL;
		}
		suggestion__consider(&suggestion, (*command)->name);
	}
	array__for_each(signpost, signposts)
		if (!strcmp(signpost->name, name))
			return error__new(
				"there is no '%s'; to see %s, run 'profiler record --off-cpu COMMAND' "
				"and then 'profiler report %s'",
				name, signpost->job, signpost->report);
	return suggestion__error(&suggestion, "command", "see 'profiler help'");
}

static struct error *help(const char *topic)
{
	const struct command *command = NULL;

	if (!topic) {
		print_overview();
		return NULL;
	}
	TRY(find_command(topic, &command));
	command__print_help(command);
	return NULL;
}

static struct error *dispatch(struct invocation *call)
{
	const char *word = call->argc > 0 ? call->argv[0] : NULL;

	if (!word) {
		call->status = EXIT_FAILURE;
		return help(NULL);
	}
	if (!strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h"))
		return help(call->argv[1]);
	if (!strcmp(word, "version") || !strcmp(word, "--version") || !strcmp(word, "-v")) {
		puts("profiler version " PROFILER_VERSION);
		return NULL;
	}
	if (!strcmp(word, "--list-cmds")) {
		array__for_each(command, commands)
			puts((*command)->name);
		return NULL;
	}
	TRY(find_command(word, &call->command));
	return call->command->run(call);
}

static void out_of_memory(void)
{
	fputs("profiler: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	struct invocation call = { .argc = argc - 1, .argv = argv + 1, .command_line = argv };

	text__init();
	file__survive_truncation();
	mem__on_exhaustion(out_of_memory);

	AUTO(error) struct error *error = dispatch(&call);

	error = error__first(error, console__finish());
	if (!error)
		return call.status;
	console__say("profiler: %s", error__message(error));
	return call.status ?: EXIT_FAILURE;
}
