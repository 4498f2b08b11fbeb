/* profiler script: every sample as text. */
#include "ui/stdio/script.h"

#include "builtin/dump.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"
#include "ui/stdio/header.h"
#include "util/event/name.h"

struct script_args {
	struct session session;
	struct script_style style;
	bool header, header_only, dump;
};

static struct error *parse_fields(void *fields, const char *value)
{
	return script_fields__parse(fields, value);
}

#define ARG(...) OPTION_FIELD(struct script_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'F', "fields", "LIST",
	  "what to print; +NAME and -NAME change the defaults. The fields are",
	  ARG(style.fields, parse_fields), .choices = script_fields__describe },
	{ 'G', "hide-call-graph", NULL, "one line for each sample", ARG(style.hide_stacks) },
	{ 0, "ns", NULL, "times in nanoseconds", ARG(style.nanoseconds) },
	{ 0, "reltime", NULL, "times since the first line", ARG(style.time_from_first) },
	{ 0, "deltatime", NULL, "times since the line before", ARG(style.time_from_previous) },
	{ 0, "stop-bt", "LIST", "end each stack at any of these functions",
	  ARG(style.last_functions), .rare = true },
	{ 0, "show-mmap-events", NULL, "also the mapping of files", ARG(style.records.maps) },
	{ 0, "show-task-events", NULL, "also forks, new names and exits",
	  ARG(style.records.tasks) },
	{ 0, "show-switch-events", NULL, "also context switches", ARG(style.records.switches),
	  .rare = true },
	{ 0, "show-lost-events", NULL, "also the losses of records", ARG(style.records.losses),
	  .rare = true },
	{ 0, "show-cgroup-events", NULL, "also the names of cgroups", ARG(style.records.cgroups),
	  .rare = true },
	{ 'D', "dump-raw-trace", NULL, "only print the records as they are, with no names",
	  ARG(dump), .rare = true },
	{ 'I', "show-info", NULL, "the same as --header", ARG(header), .rare = true },
	{ 0, "header", NULL, "describe the recording first", ARG(header) },
	{ 0, "header-only", NULL, "only describe the recording", ARG(header_only) },
	{ .help = "", .group = session_options, ARG(session, NULL) },
	{ 0 },
};

static struct error *print_samples(struct script *script, struct script_args *args,
				   struct reader *reader)
{
	const struct shown_records *shown = &args->style.records;
	struct session *session = &args->session;
	AUTO(intake) struct intake *intake = NULL;
	const struct profile_sample *sample;

	TRY(intake__new(session->profile, reader__header(reader), false, &session->selection,
			&intake));
	if (shown->maps || shown->tasks || shown->switches || shown->losses || shown->cgroups)
		intake__listen(intake, script__add_record, script);
	while (!ferror_unlocked(stdout)) {
		TRY(intake__read(intake, reader, &sample));
		if (!sample)
			break;
		script__add(script, sample);
	}
	script__flush(script);
	return NULL;
}

static void script_args__deinit(struct script_args *args)
{
	session__deinit(&args->session);
	words__deinit(&args->style.last_functions);
}

static struct error *run(struct invocation *call)
{
	SCOPED(script_args) struct script_args args = { 0 };
	struct session *session = &args.session;

	TRY(invocation__parse(call, &args));
	if (session->filter.parent)
		return error__new("--parent is for 'profiler report'");
	if (args.style.time_from_first && args.style.time_from_previous)
		return error__new("give only one of --reltime and --deltatime");
	TRY(session__open(session));
	if (args.dump)
		return session__dump(session);
	console__start_pager();
	vec__for_each(reader, &session->readers)
		if (args.header || args.header_only)
			header__print(reader__header(*reader));
	if (args.header_only)
		return NULL;

	bool stacks = !args.style.hide_stacks &&
		      session__any_event(session, event_attr__has_stacks);
	bool inlines = stacks || session->filter.symbols.len;
	int naming = (inlines ? session__inlines(session) : 0) |
		     (script_fields__ask_for(&args.style.fields, FIELD_SRCLINE) ? PROFILE_LINES :
										  0);

	session->profile = profile__new(session->dsos, session->srclines,
					stacks ? PROFILE_STACKS : 0, session->feedback);

	AUTO(script)
	struct script *script = script__new(session->profile, &args.style, &session->filter,
					    naming);

	vec__for_each(reader, &session->readers)
		TRY(print_samples(script, &args, *reader));
	TRY(console__finish());
	gaps__print(session->profile, naming);
	return NULL;
}

const struct command script_command = {
	.name = "script",
	.usage = "[OPTIONS]",
	.summary = "Print every sample of a recording",
	.options = options,
	.run = run,
};
