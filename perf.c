/* The command table, and dispatch. */
#include <build-config.h>

#include "builtin/help.h"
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

#define AFTER_OFF_CPU "run 'profiler record --off-cpu COMMAND' and then 'profiler report "

/* perf's other commands, and what does their job here. */
static const struct signpost {
	const char *name, *advice;
} signposts[] = {
	{ "sched", "to see how long threads waited for a CPU, " AFTER_OFF_CPU
		   "-e runqueue-time --sort tid'" },
	{ "lock", "to see which locks threads waited for, and who held them, " AFTER_OFF_CPU
		  "-e offcpu-time --sort lock,waker'" },
	{ "inject",
	  "jitdump files and build ids need no such step: report the recording as it is" },
	{ "data", "'profiler export' converts a recording for other tools" },
	{ "timechart", "record with --off-cpu, and 'profiler export --open' shows a timeline" },
	{ "ftrace",
	  "'profiler calls' traces a program's calls, and 'profiler probe' the kernel's" },
	{ "kmem",
	  "use 'profiler record -g -e kmem:kmalloc', or --heap for a program's own memory" },
	{ "kvm", "record with -e cycles:G, and report with --guestmount or --guestkallsyms" },
	{ "kwork", "record the tracepoints 'irq:*' and 'workqueue:*'" },
	{ "daemon", "run 'profiler record --switch-output' as a service" },
	{ "config", "no file of settings is read, so give options" },
	{ "kallsyms", "look the name up in /proc/kallsyms" },
	{ "bench", "'profiler stat -r 10 COMMAND' times a benchmark of your own" },
	{ "iostat",
	  "'profiler list pmu' shows the machine's own counters, for 'profiler stat -e'" },
	{ "test", "'make test' in the source runs the tests" },
	{ "check", "'profiler version --build-options' lists the features" },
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
			return error__new("there is no '%s'; %s", name, signpost->advice);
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
	command__print_help(command, true);
	return NULL;
}

/* In perf's layout, where Hotspot looks for what it may ask of 'record'. */
static void print_version(const char *option)
{
	puts("profiler version " PROFILER_VERSION);
	if (!option || strcmp(option, "--build-options"))
		return;
	printf("%22s: [ on  ]\n%22s: [ on  ]\n", "dwarf", "zstd");
	printf("%22s: [ %s ]\n", "libslang", HAVE_TUI ? "on " : "OFF");
}

/* Those that come before the command. */
static struct error *take_global_options(struct invocation *call)
{
	for (; call->argc > 0; call->argc--, call->argv++) {
		const char *word = call->argv[0];

		if (!strcmp(word, "--no-pager")) {
			console__forgo_pager();
		} else if (!strcmp(word, "--buildid-dir")) {
			if (call->argc < 2)
				return error__new("--buildid-dir: needs a value (DIR)");
			call->argc--;
			setenv("PERF_BUILDID_DIR", *++call->argv, true);
		} else if (strcmp(word, "--paginate") && strcmp(word, "-p")) {
			break;
		}
	}
	return NULL;
}

static struct error *dispatch(struct invocation *call)
{
	TRY(take_global_options(call));

	const char *word = call->argc > 0 ? call->argv[0] : NULL;

	if (!word) {
		call->status = EXIT_FAILURE;
		return help(NULL);
	}
	if (!strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h"))
		return help(call->argv[1]);
	if (!strcmp(word, "version") || !strcmp(word, "--version") || !strcmp(word, "-v")) {
		print_version(call->argv[1]);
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
