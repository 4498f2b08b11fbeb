/* profiler script: every sample as text. */
#include "ui/stdio/script.h"

#include "builtin/session.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"
#include "ui/stdio/header.h"
#include "util/event/name.h"

struct script_args {
	struct session session;
	struct script_style style;
	bool header, header_only;
};

static struct error *parse_fields(void *fields, const char *value)
{
	return script_fields__parse(fields, value);
}

#define ARG(...) OPTION_FIELD(struct script_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'F', "fields", "LIST",
	  "comm, pid, tid, cpu, time, period, event, trace, addr, weight, ip, sym, symoff, dso, "
	  "srcline, brstack, brstacksym, brstackoff, data_src; +NAME and -NAME change the defaults",
	  ARG(style.fields, parse_fields) },
	{ 'G', "hide-call-graph", NULL, "one line for each sample", ARG(style.hide_stacks) },
	{ 0, "ns", NULL, "times in nanoseconds", ARG(style.nanoseconds) },
	{ 0, "header", NULL, "describe the recording first", ARG(header) },
	{ 0, "header-only", NULL, "only describe the recording", ARG(header_only) },
	{ .help = "", .group = session_options, ARG(session, NULL) },
	{ 0 },
};

static struct error *print_samples(struct script *script, struct session *session,
				   struct reader *reader)
{
	AUTO(intake) struct intake *intake = NULL;
	const struct profile_sample *sample;

	TRY(intake__new(session->profile, reader__header(reader), false, &session->selection,
			&intake));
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
}

static struct error *run(struct invocation *call)
{
	SCOPED(script_args) struct script_args args = { 0 };
	struct session *session = &args.session;

	TRY(invocation__parse(call, &args));
	if (session->filter.parent)
		return error__new("--parent is for 'profiler report'");
	TRY(session__open(session));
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
		TRY(print_samples(script, session, *reader));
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
