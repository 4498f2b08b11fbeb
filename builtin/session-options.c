/* The options that the commands that read recordings share. */
#include "builtin/session.h"
#include "builtin/srcline-options.h"
#include "builtin/symbol-options.h"
#include "ui/stdio/console.h"

struct error *option__latency(void *metric, UNUSED const char *value)
{
	*(const char **)metric = "latency";
	return NULL;
}

struct error *option__percentage(void *field, const char *value)
{
	bool *relative = field;

	*relative = !strcmp(value, "relative");
	if (!*relative && strcmp(value, "absolute"))
		return error__new("'%s' is neither 'relative' nor 'absolute'", value);
	return NULL;
}

static struct error *parse_parent(void *filter, const char *pattern)
{
	return filter__set_parent(filter, pattern);
}

struct error *option__hide_idle(void *field, const char *value)
{
	struct session *session = field;

	session->selection.hides_idle = true;
	return value ? option__words(&session->selection.idle_functions, value) : NULL;
}

#define ARG(...) OPTION_FIELD(struct session, __VA_ARGS__)

const struct option_spec input_options[] = {
	{ 'i', "input", "FILE...",
	  "the recording (default: perf.data); several, or a folder, are merged", ARG(inputs) },
	{ 'f', "force", NULL, "as in perf; a recording's owner is never checked",
	  .parse = option__ignore, .rare = true },
	{ 0 },
};

static const struct option_spec filter_options[] = {
	{ 'c', "comms", "LIST", "only these commands", ARG(filter.comms) },
	{ 0, "pid", "LIST", "only these processes", ARG(filter.pids) },
	{ 0, "tid", "LIST", "only these threads", ARG(filter.tids) },
	{ 'd', "dsos", "LIST", "only these binaries", ARG(filter.dsos) },
	{ 'S', "symbols", "LIST", "only these functions", ARG(filter.symbols) },
	{ 0, "symbol-filter", "TEXT", "only functions whose names contain TEXT",
	  ARG(filter.symbol_part), .rare = true },
	{ 'p', "parent", "REGEX", "a sample's parent is its nearest caller that matches",
	  ARG(filter, parse_parent), .rare = true },
	{ 'x', "exclude-other", NULL, "only samples that have a parent", ARG(filter.needs_parent),
	  .rare = true },
	{ 'C', "cpu", "LIST", "only these CPUs", ARG(selection.cpus) },
	{ 0, "time", "RANGES", "only these times: START,STOP in seconds, 10%-20%, or 25%/2",
	  ARG(selection.time) },
	{ 0, "slower-than", "DURATION",
	  "only what lies within spans that took this long, such as 5ms",
	  ARG(selection.slower_than, option__duration) },
	{ 0, "where", "KEY=LIST",
	  "only samples with these values of an attribute; != for the others", ARG(conditions) },
	{ 0, "hide-idle", "[=FUNCTIONS]", "leave out waits for work to come, or those in FUNCTIONS",
	  .parse = option__hide_idle },
	{ 0, "time-quantum", "DURATION", "the step of the key 'time' (default: 100ms)",
	  ARG(selection.time_quantum, option__duration), .rare = true },
	{ 0, "max-stack", "N", "only the innermost N frames of each stack",
	  ARG(selection.max_stack), .rare = true },
	{ 0 },
};

const struct option_spec naming_options[] = {
	{ 0, "no-inline", NULL, "count inlined code as part of the function that holds it",
	  ARG(no_inline) },
	{ 0, "own-code", NULL,
	  "give the time of libraries and runtimes to my code that called them",
	  ARG(symbol_config.own_code) },
	{ 0, "library-inlines", NULL, "inlines from system headers keep their self time",
	  ARG(symbol_config.library_inlines), .rare = true },
	{ 0, "full-source-path", NULL, "show source files by their whole paths",
	  ARG(symbol_config.full_source_paths), .rare = true },
	{ .help = "", .group = symbol_options, ARG(symbol_config, NULL) },
	{ .help = "", .group = srcline_options, ARG(srcline_config, NULL), .rare = true },
	{ 0 },
};

const struct option_spec counting_options[] = {
	{ 0, "branch-stack", NULL, "count the branches that 'record -b' saw, not the samples",
	  .constant = COUNT_BRANCHES },
	{ 0, "no-branch-stack", NULL, "count the samples (default)", .constant = COUNT_SAMPLES,
	  .rare = true },
	{ 0, "mem-mode", NULL, "weigh each memory access by its latency",
	  .constant = COUNT_WEIGHTS },
	{ 0 },
};

static struct error *parse_colours(UNUSED void *field, const char *value)
{
	static const char *const names[] = {
		[COLOURS_AUTO] = "auto", [COLOURS_ALWAYS] = "always", [COLOURS_NEVER] = "never"
	};
	size_t mode;

	TRY(parse__choice(value ?: "always", names, ARRAY_SIZE(names), "mode", &mode));
	console__choose_colours(mode);
	return NULL;
}

const struct option_spec session_options[] = {
	{ .help = "Input", .group = input_options },
	{ .help = "Filters", .group = filter_options },
	{ .help = "Names and source lines", .group = naming_options },
	{ 0, "stdio-color", "[WHEN]", "colour text always, never, or on a terminal (auto)",
	  .parse = parse_colours, .rare = true },
	{ 0 },
};
