#include <errno.h>
#include <limits.h>

#include "builtin/target-options.h"
#include "ui/stdio/console.h"
#include "ui/stdio/counts.h"
#include "util/base/text.h"
#include "util/event/spec.h"
#include "util/probe/target-probes.h"

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* What each -d adds. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct stat_args {
	struct counting counting;
	struct target_probes probes;
	struct counts_page page;
	const char *output;
	unsigned int interval_count, detailed;
	bool append, only_time;
};

static void stat_args__deinit(struct stat_args *args)
{
	target_options__deinit(&args->counting.target);
	evlist__deinit(&args->counting.events);
	target_probes__deinit(&args->probes);
}

static struct error *parse_separator(void *field, const char *value)
{
	return option__string(field, strcmp(value, "\\t") ? value : "\t");
}

static struct error *count_use(void *field, UNUSED const char *value)
{
	++*(unsigned int *)field;
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct stat_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ .help = "", .group = event_options, ARG(counting.events, NULL) },
	{ 'd', "detailed", NULL, "also caches; twice, TLBs too; three times, prefetches",
	  ARG(detailed, count_use) },
	{ 'n', "null", NULL, "count nothing; only time the command", ARG(only_time) },
	{ 'r', "repeat", "N", "run the command N times; show means and their errors",
	  ARG(counting.runs) },
	{ 'I', "interval-print", "MS", "show the counts of every MS milliseconds",
	  ARG(counting.interval_ms) },
	{ 0, "interval-count", "N", "stop after N of those intervals", ARG(interval_count) },
	{ 'D', "delay", "MS", "start counting after MS milliseconds", ARG(counting.delay_ms) },
	{ 0, "timeout", "MS", "stop after counting for MS milliseconds", ARG(counting.timeout_ms) },
	{ 'A', "no-aggr", NULL, "a line for each CPU", ARG(counting.per_cpu) },
	{ 'B', "big-num", NULL, "commas between thousands (default)", ARG(page.thousands) },
	{ 'x', "field-separator", "SEP", "separated values", ARG(page.separator, parse_separator) },
	{ 'j', "json-output", NULL, "a JSON object on each line", ARG(page.json) },
	{ 'o', "output", "FILE", "write here, not to standard error", ARG(output) },
	{ 0, "append", NULL, "add to the end of that file", ARG(append) },

	{ .help = "What to count", .group = target_options, ARG(counting.target, NULL) },
	{ 'i', "no-inherit", NULL, "leave out threads and children that start later",
	  ARG(counting.target.no_inherit) },
	{ 0 },
};

/* perf takes these words, or three letters and more of them, for commands of its own. */
static struct error *refuse_subcommand(const char *word)
{
	if (!word || strlen(word) < 3 ||
	    !(text__starts_with("record", word) || text__starts_with("report", word)))
		return NULL;
	return error__new(
		"perf's 'stat record' and 'stat report' are not supported; save counts with "
		"-o and -j, or give a path such as ./%s to run a program of that name",
		word);
}

static struct error *check(const struct stat_args *args)
{
	const struct counting *counting = &args->counting;
	const struct target_options *target = &counting->target;

	TRY(refuse_subcommand(target->command[0]));
	if (!counting->runs)
		return error__new("--repeat: must be at least 1");
	if (counting->runs > 1 && !target->command[0])
		return error__new("-r repeats a command, so it needs one");
	if (counting->runs > 1 && counting->interval_ms)
		return error__new("-r shows means over whole runs, so it cannot go with -I");
	if (args->interval_count && (!counting->interval_ms || counting->timeout_ms))
		return error__new("--interval-count needs -I, and cannot go with --timeout");
	if (args->only_time && (counting->events.events.len || args->detailed ||
				counting->interval_ms || args->page.json || args->page.separator))
		return error__new("-n counts nothing, so it cannot go with -e, -d, -I, -x or -j");
	if (args->page.json && args->page.separator)
		return error__new("-x and -j are two layouts; give only one");
	if (target->cpus.len && (target->pids.len || target->tids.len))
		return error__new(
			"-C counts all tasks on some CPUs, so it cannot go with -p or -t");
	return NULL;
}

static void add_numbers(struct strbuf *text, const char *what, const struct u32_vec *numbers)
{
	strbuf__puts(text, what);
	vec__for_each(number, numbers)
		strbuf__printf(text, "%s%u", number == numbers->items ? "" : ",", *number);
}

static void describe_target(const struct target_options *target, struct strbuf *text)
{
	if (target->pids.len) {
		add_numbers(text, "process id '", &target->pids);
	} else if (target->tids.len) {
		add_numbers(text, "thread id '", &target->tids);
	} else if (target->cpus.len) {
		add_numbers(text, "'CPU(s) ", &target->cpus);
	} else if (target_options__are_system_wide(target)) {
		strbuf__puts(text, "'system wide");
	} else {
		for (char *const *word = target->command; *word; word++) {
			strbuf__putc(text, word == target->command ? '\'' : ' ');
			text__escape(text, *word);
		}
	}
	strbuf__putc(text, '\'');
}

static struct error *add_default_events(struct stat_args *args)
{
	struct evlist *events = &args->counting.events;

	if (!events->events.len && !args->only_time)
		TRY(evlist__parse(events, target_options__are_system_wide(&args->counting.target) ?
						  "cpu-clock," USUAL_EVENTS :
						  "task-clock," USUAL_EVENTS));
	for (size_t i = 0; i < MIN(args->detailed, ARRAY_SIZE(detailed_events)); i++)
		TRY(evlist__parse(events, detailed_events[i]));
	return NULL;
}

static void print(void *page, const struct counts *counts)
{
	counts_page__print(page, counts);
}

static struct error *run(struct invocation *call)
{
	SCOPED(stat_args) struct stat_args args = { .counting.runs = 1, .page.thousands = true };
	SCOPED(strbuf) struct strbuf subject = { 0 };
	AUTO_FCLOSE FILE *file = NULL;

	TRY(invocation__parse(call, &args));
	args.counting.target.command = call->argv;
	TRY(check(&args));
	TRY(add_default_events(&args));
	TRY(target_probes__set(&args.probes, &args.counting.target, &args.counting.events, NULL,
			       console__feedback()));
	if (args.interval_count)
		args.counting.timeout_ms =
			MIN((uint64_t)args.interval_count * args.counting.interval_ms, UINT_MAX);
	if (args.output && strcmp(args.output, "-") != 0) {
		file = fopen(args.output, args.append ? "ae" : "we");
		if (!file)
			return error__system(errno, "%s", args.output);
	}
	describe_target(&args.counting.target, &subject);
	args.page.out = file ?: args.output ? stdout : stderr;
	args.page.subject = strbuf__text(&subject);
	args.page.intervals = args.counting.interval_ms;

	TRY(counting__run(&args.counting, console__feedback(), print, &args.page, &call->status));
	if (file && ferror(file))
		return error__system(errno, "cannot write %s", args.output);
	return NULL;
}

const struct command stat_command = {
	.name = "stat",
	.usage = "[OPTIONS] [--] [COMMAND [ARGS...]]",
	.summary = "Count events in a command, running tasks or all CPUs",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
