/* profiler calls: every call of an instrumented program, with uftrace's flags. */
#include <errno.h>

#include "builtin/command.h"
#include "ui/stdio/calls.h"
#include "ui/stdio/console.h"
#include "util/base/file.h"
#include "util/calls/tracer.h"
#include "util/export/calls-chrome.h"

struct calls_args {
	const char *data;
	struct call_filter_options filter;
	struct calls_layout layout;
	bool no_pager;
	struct columns sort;
	bool total_times, self_times;
	bool chrome;
};

static void calls_args__deinit(struct calls_args *args)
{
	call_filter_options__deinit(&args->filter);
	vec__free(&args->sort);
}

static struct error *parse_depth(void *field, const char *value)
{
	TRY(option__unsigned(field, value));
	return *(unsigned int *)field ? NULL : error__new("must be at least 1");
}

/* As in uftrace, a bare number is nanoseconds. */
static struct error *parse_threshold(void *field, const char *value)
{
	bool is_bare = *value && !value[strspn(value, "0123456789")];

	return is_bare ? option__u64(field, value) : parse__duration(value, field);
}

static struct error *parse_fields(void *field, const char *value)
{
	return calls_layout__parse_fields(field, value);
}

static struct error *parse_columns(void *field, const char *value)
{
	return summary_columns__parse(field, value);
}

#define ARG(...) OPTION_FIELD(struct calls_args, __VA_ARGS__)
#define PATTERNS(role) ARG(filter.patterns[role])

static const struct option_spec filter_options[] = {
	{ 'F', "filter", "FUNC", "only FUNC and what it calls", PATTERNS(PATTERN_SELECT) },
	{ 'N', "notrace", "FUNC", "neither FUNC nor what it calls", PATTERNS(PATTERN_EXCLUDE) },
	{ 'L', "loc-filter", "FILE", "only the functions of a source file or folder",
	  PATTERNS(PATTERN_LOCATION) },
	{ 'D', "depth", "N", "only N levels of calls", ARG(filter.depth, parse_depth) },
	{ 't', "time-filter", "TIME", "only calls that take TIME, such as 10us",
	  ARG(filter.threshold, parse_threshold) },
	{ 0, "no-libcall", NULL, "leave out calls into other libraries", ARG(filter.no_libcalls) },
	{ 0 },
};

static const struct option_spec value_options[] = {
	{ 'a', "auto-args", NULL, "record arguments and return values", ARG(filter.all_values) },
	{ 'A', "argument", "FUNC", "record the arguments of FUNC only",
	  PATTERNS(PATTERN_ARGUMENTS) },
	{ 'R', "retval", "FUNC", "record the return value of FUNC only", PATTERNS(PATTERN_RESULT) },
	{ 0 },
};

static const struct option_spec tree_options[] = {
	{ 'f', "output-fields", "LIST", "columns, such as time,tid or +module or none",
	  ARG(layout.fields, parse_fields) },
	{ 0 },
};

static const struct option_spec summary_options[] = {
	{ 's', "sort", "KEYS",
	  "sort by total, self, call, func, or total- or self- and avg, min or max",
	  ARG(sort, parse_columns) },
	{ 0, "avg-total", NULL,
	  "add the mean, least and most time of a call (default on a terminal)", ARG(total_times) },
	{ 0, "avg-self", NULL, "add the same without callees", ARG(self_times) },
	{ 0 },
};

static const struct option_spec dump_options[] = {
	{ 0, "chrome", NULL, "write JSON for Perfetto and chrome://tracing", ARG(chrome) },
	{ 0 },
};

static const struct option_spec common_options[] = {
	{ 'd', "data", "FILE", "the recording (default: calls.data)", ARG(data) },
	{ 0, "srcline", NULL, "show where each function is defined", ARG(layout.srcline) },
	{ 0, "no-pager", NULL, "do not page the output", ARG(no_pager) },
	{ .help = "Choosing calls", .group = filter_options },
	{ 0 },
};

/* clang-format off */
#define COMMON { .help = "", .group = common_options }
#define VALUES { .help = "When recording", .group = value_options }
#define TREE { .help = "When replaying", .group = tree_options }
#define SUMMARY { .help = "For report", .group = summary_options }
#define DUMP { .help = "For dump", .group = dump_options }
#define OPTIONS(...) (const struct option_spec[]){ __VA_ARGS__, { 0 } }
/* clang-format on */

typedef struct error *presenter(const struct calls_args *args, const struct trace *trace,
				struct call_filter *filter);

static struct error *present_tree(const struct calls_args *args, const struct trace *trace,
				  struct call_filter *filter)
{
	if (!args->no_pager)
		console__start_pager();
	return calls__print_tree(trace, filter, &args->layout);
}

static struct error *present_summary(const struct calls_args *args, const struct trace *trace,
				     struct call_filter *filter)
{
	AUTO_VEC struct summary summary = { 0 };
	AUTO_VEC struct columns columns = { 0 };

	TRY(summary_columns__parse(&columns, "total,self,call"));
	if (args->total_times)
		TRY(summary_columns__parse(&columns, "total-avg,total-min,total-max"));
	if (args->self_times)
		TRY(summary_columns__parse(&columns, "self-avg,self-min,self-max"));
	TRY(summary__build(&summary, trace, filter, &args->sort));
	if (!args->no_pager)
		console__start_pager();
	calls__print_summary(&summary, &columns, &args->layout);
	return NULL;
}

static struct error *present_dump(const struct calls_args *args, const struct trace *trace,
				  struct call_filter *filter)
{
	if (!args->chrome)
		return error__new("calls dump needs a format: --chrome");
	return calls__write_chrome(trace, filter, stdout);
}

/* One that takes a command line records it. */
static const struct mode {
	const char *word;
	presenter *present;
	struct command command;
} modes[] = {
	{ "live",
	  present_tree,
	  { "calls", "[OPTIONS] PROGRAM [ARGS...]", "Record a program's calls and show them",
	    OPTIONS(COMMON, VALUES, TREE), OPERANDS_END_OPTIONS, NULL } },
	{ "record",
	  NULL,
	  { "calls record", "[OPTIONS] PROGRAM [ARGS...]", "Record a program's calls",
	    OPTIONS(COMMON, VALUES), OPERANDS_END_OPTIONS, NULL } },
	{ "replay",
	  present_tree,
	  { "calls replay", "[OPTIONS]", "Show recorded calls as a tree", OPTIONS(COMMON, TREE),
	    OPERANDS_NONE, NULL } },
	{ "report",
	  present_summary,
	  { "calls report", "[OPTIONS]", "Sum recorded calls by function", OPTIONS(COMMON, SUMMARY),
	    OPERANDS_NONE, NULL } },
	{ "dump",
	  present_dump,
	  { "calls dump", "--chrome [OPTIONS]", "Write recorded calls for a trace viewer",
	    OPTIONS(COMMON, DUMP), OPERANDS_NONE, NULL } },
};

static struct error *present(const struct mode *mode, const struct calls_args *args,
			     const struct call_filter_options *options, int fd)
{
	SCOPED(call_filter) struct call_filter filter = { 0 };
	SCOPED(trace) struct trace trace = { 0 };

	TRY(call_filter__init(&filter, options));
	TRY(trace__open(&trace, fd, args->data ?: "the recording", console__feedback()));
	return mode->present(args, &trace, &filter);
}

static struct error *record(const struct mode *mode, struct calls_args *args,
			    struct invocation *call)
{
	struct tracer_options options = { call->argv, args->data, &args->filter };
	struct tracer_result result;

	if (!call->argc)
		return error__new("name a program to trace; see 'profiler calls -h'");

	struct error *error = tracer__run(&options, console__feedback(), &result);
	AUTO_CLOSE int fd = result.fd;

	call->status = result.status;
	if (error || !mode->present)
		return error;
	/* The filters have done their work. */
	return present(mode, args, &(struct call_filter_options){ 0 }, fd);
}

static struct error *read_recording(const struct mode *mode, const struct calls_args *args)
{
	AUTO_CLOSE int fd = -1;
	struct error *error = file__open_regular(args->data, &fd, NULL);

	if (error && error__code(error) == ENOENT)
		return error__advise(error, "make one with 'profiler calls record PROGRAM'");
	return error ?: present(mode, args, &args->filter, fd);
}

static const struct mode *take_mode(struct invocation *call)
{
	array__for_each(mode, modes) {
		if (call->argc > 1 && !strcmp(call->argv[1], mode->word)) {
			call->argc--;
			call->argv++;
			call->command = &mode->command;
			return mode;
		}
	}
	/* Without a mode, the help is that of all of them. */
	if (call->argc != 2 || call->argv[1][0] != '-')
		call->command = &modes->command;
	return modes;
}

/* A word that uftrace takes as a command is a program only after "live", "record" or "--". */
static struct error *check_program(const struct invocation *call)
{
	static const char *const lacking[] = { "graph", "info", "recv", "script", "tui" };
	const char *word = call->argv[0];

	for (char **typed = call->command_line; word && *typed && *typed != word; typed++)
		if (!strcmp(*typed, "--") || !strcmp(*typed, modes->word))
			return NULL;
	array__for_each(mode, modes)
		if (word && !strcmp(word, mode->word))
			return error__new("'%s' goes before the options: profiler calls %s ...",
					  word, word);
	array__for_each(command, lacking)
		if (word && !strcmp(word, *command))
			return error__new(
				"uftrace's '%s' is not supported; we have record, replay, report "
				"and dump. To trace a program of that name, put -- before it",
				word);
	return NULL;
}

static struct error *run(struct invocation *call)
{
	SCOPED(calls_args)
	struct calls_args args = { .layout.fields = CALLS_DEFAULT_FIELDS,
				   .total_times = isatty(STDOUT_FILENO) };
	const struct mode *mode = take_mode(call);
	bool records = mode->command.operands == OPERANDS_END_OPTIONS;

	TRY(invocation__parse(call, &args));
	if (mode == modes)
		TRY(check_program(call));
	if (!args.data && !(records && mode->present))
		args.data = "calls.data";
	return records ? record(mode, &args, call) : read_recording(mode, &args);
}

const struct command calls_command = {
	.name = "calls",
	.usage = "[record | replay | report | dump] [OPTIONS] [PROGRAM [ARGS...]]",
	.summary = "Trace a program's function calls with their arguments",
	.options = OPTIONS(COMMON, VALUES, TREE, SUMMARY, DUMP),
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
