/* profiler evlist: the events that a recording holds. */
#include "builtin/session.h"
#include "ui/stdio/header.h"
#include "util/base/text.h"

struct evlist_args {
	struct session session;
	bool frequency, verbose;
};

#define ARG(...) OPTION_FIELD(struct evlist_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'F', "freq", NULL, "show each event's sampling frequency or period", ARG(frequency) },
	{ 'v', "verbose", NULL, "show each event's attributes", ARG(verbose) },
	{ .help = "", .group = input_options, ARG(session, NULL) },
	{ 0 },
};

static void print_event(const struct evlist_args *args, const struct recorded_event *event)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	fputs(text__printable(&scratch, event->name), stdout);
	if (args->verbose) {
		fputs(": ", stdout);
		event_attr__print(&event->attr);
	} else if (args->frequency) {
		printf(": sample_%s=%llu", event->attr.freq ? "freq" : "period",
		       event->attr.sample_period);
	}
	putchar('\n');
}

static void evlist_args__deinit(struct evlist_args *args)
{
	session__deinit(&args->session);
}

static struct error *run(struct invocation *call)
{
	SCOPED(evlist_args) struct evlist_args args = { 0 };

	TRY(invocation__parse(call, &args));
	TRY(session__open(&args.session));
	vec__for_each(reader, &args.session.readers)
		vec__for_each(event, &reader__header(*reader)->events)
			print_event(&args, event);
	return NULL;
}

const struct command evlist_command = {
	.name = "evlist",
	.usage = "[OPTIONS]",
	.summary = "List the events in a recording",
	.options = options,
	.run = run,
};
