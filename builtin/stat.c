/* profiler stat: how often events happen, without samples. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "builtin/target-options.h"
#include "ui/stdio/console.h"
#include "ui/stdio/counts.h"
#include "util/base/clock.h"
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
	unsigned int log_fd; /* or 0 */
	bool append, only_time, quiet;
};

static void stat_args__deinit(struct stat_args *args)
{
	target_options__deinit(&args->counting.target);
	evlist__deinit(&args->counting.events);
	words__deinit(&args->counting.before);
	words__deinit(&args->counting.after);
	target_probes__deinit(&args->probes);
}

static struct error *parse_separator(void *field, const char *value)
{
	return option__string(field, strcmp(value, "\\t") ? value : "\t");
}

static struct error *parse_delay(void *field, const char *value)
{
	uint64_t *delay = field;

	*delay = NEVER;
	if (!strcmp(value, "-1"))
		return NULL;
	TRY(parse__number(value, UINT32_MAX, delay));
	*delay *= NSEC_PER_MSEC;
	return NULL;
}

static struct error *count_use(void *field, UNUSED const char *value)
{
	++*(unsigned int *)field;
	return NULL;
}

/* No shell is run, so what only a shell would understand must not pass for plain words. */
static struct error *parse_command(void *field, const char *value)
{
	struct words *argv = field;

	if (strpbrk(value, "|&;<>()$`\\\"'*?[~\n"))
		return error__new("takes a program and plain arguments; put '%s' in a script",
				  value);
	if (argv->len)
		return error__new("takes one command; put several in a script");
	words__split(argv, value, " \t");
	if (argv->len)
		vec__push(argv, NULL);
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct stat_args, __VA_ARGS__)
#define PER(part) OPTION_SETS(struct stat_args, counting.breakdown, part)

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
	{ 'D', "delay", "MS", "start counting after MS milliseconds, or with -1 when told to",
	  ARG(counting.delay, parse_delay) },
	{ 0, "control", "fifo:IN[,ACK]", "take the commands enable, disable and stop",
	  ARG(counting.control), .rare = true },
	{ 0, "timeout", "MS", "stop after counting for MS milliseconds", ARG(counting.timeout_ms) },
	{ 'A', "no-aggr", NULL, "a line for each CPU", PER(BREAKDOWN_CPU) },
	{ 0, "per-thread", NULL, "a line for each thread of -p or -t", PER(BREAKDOWN_THREAD) },
	{ 0, "no-merge", NULL, "the same as -A", PER(BREAKDOWN_CPU), .rare = true },
	{ 0, "per-core", NULL, "a line for each core", PER(BREAKDOWN_CORE), .rare = true },
	{ 0, "per-cluster", NULL, "a line for each cluster of cores", PER(BREAKDOWN_CLUSTER),
	  .rare = true },
	{ 0, "per-cache", NULL, "a line for each cache of the last level", PER(BREAKDOWN_CACHE),
	  .rare = true },
	{ 0, "per-die", NULL, "a line for each die", PER(BREAKDOWN_DIE), .rare = true },
	{ 0, "per-socket", NULL, "a line for each socket", PER(BREAKDOWN_SOCKET), .rare = true },
	{ 0, "per-node", NULL, "a line for each NUMA node", PER(BREAKDOWN_NODE), .rare = true },
	{ 0, "cputype", "KIND", "only the hardware events of this kind of core, such as atom",
	  ARG(counting.core_kind), .rare = true },
	{ 0, "no-scale", NULL, "do not scale up the events that took turns", ARG(counting.unscaled),
	  .rare = true },
	{ 0, "table", NULL, "with -r, list the time of each run", ARG(page.lists_runs),
	  .rare = true },
	{ 0, "summary", NULL, "with -I, end with the sum", ARG(counting.summary), .rare = true },
	{ 0, "interval-clear", NULL, "with -I, clear the screen each time", ARG(page.clears),
	  .rare = true },
	{ 0, "pre", "COMMAND", "run this before each run", ARG(counting.before, parse_command),
	  .rare = true },
	{ 0, "post", "COMMAND", "run this after each run", ARG(counting.after, parse_command),
	  .rare = true },
	{ 'S', "sync", NULL, "sync the file systems before each run", ARG(counting.syncs),
	  .rare = true },
	{ 0, "quiet", NULL, "print no counts", ARG(quiet), .rare = true },
	{ 0, "no-csv-summary", NULL, "with -x, start the lines of --summary with no word",
	  ARG(page.bare_summary), .rare = true },
	{ 'B', "big-num", NULL, "commas between thousands (default)", ARG(page.thousands) },
	{ 'x', "field-separator", "SEP", "separated values", ARG(page.separator, parse_separator) },
	{ 'j', "json-output", NULL, "a JSON object on each line", ARG(page.json) },
	{ 'o', "output", "FILE", "write here, not to standard error", ARG(output) },
	{ 0, "append", NULL, "add to the end of that file", ARG(append) },
	{ 0, "log-fd", "N", "write to this descriptor", ARG(log_fd), .rare = true },

	{ .help = "What to count", .group = target_options, ARG(counting.target, NULL) },
	{ 'i', "no-inherit", NULL, "leave out children, and threads that start later",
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
	if (counting->delay == NEVER && !counting->control)
		return error__new("-D -1 waits for the command 'enable', so it needs --control");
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
	if (args->page.lists_runs && counting->runs < 2)
		return error__new("--table lists the runs of -r, so it needs at least two");
	if (args->page.clears && !counting->interval_ms)
		return error__new("--interval-clear needs -I");
	if (args->log_fd && args->output)
		return error__new("give only one of -o and --log-fd");
	if (args->page.json && args->page.separator)
		return error__new("-x and -j are two layouts; give only one");
	if (target->cpus.len && (target->pids.len || target->tids.len || target->user))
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
	if (target->cgroup || target->user) {
		strbuf__puts(text, target->cgroup ? "cgroup '" : "user '");
		text__escape(text, target->cgroup ?: target->user);
	} else if (target->pids.len) {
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

static void print(void *context, const struct counts *counts)
{
	struct stat_args *args = context;

	if (!args->quiet)
		counts_page__print(&args->page, counts);
}

/* Leaves @file NULL for a standard stream. */
static struct error *open_output(const struct stat_args *args, FILE **file)
{
	if (args->log_fd) {
		int fd = fcntl((int)args->log_fd, F_DUPFD_CLOEXEC, 0);

		*file = fd < 0 ? NULL : fdopen(fd, "w");
		return *file ? NULL : error__system(errno, "--log-fd %u", args->log_fd);
	}
	if (!args->output || !strcmp(args->output, "-"))
		return NULL;
	*file = fopen(args->output, args->append ? "ae" : "we");
	return *file ? NULL : error__system(errno, "%s", args->output);
}

static struct error *run(struct invocation *call)
{
	SCOPED(stat_args)
	struct stat_args args = { .counting = { .runs = 1, .events.allows_own_times = true },
				  .page.thousands = true };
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
	TRY(open_output(&args, &file));
	describe_target(&args.counting.target, &subject);
	args.page.out = file ?: args.output ? stdout : stderr;
	args.page.subject = strbuf__text(&subject);
	args.page.intervals = args.counting.interval_ms;

	TRY(counting__run(&args.counting, console__feedback(), print, &args, &call->status));
	if (file && ferror(file))
		return error__system(errno, "cannot write %s", args.output ?: "the counts");
	return NULL;
}

const struct command stat_command = {
	.name = "stat",
	.usage = "[OPTIONS] [--] [COMMAND [ARGS...]]",
	.summary = "Count events in a command, running processes or all CPUs",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
