/* profiler export: a recording as a flame graph, a page, or another tool's input. */
#include "util/export/export.h"

#include <errno.h>

#include "builtin/annotate-options.h"
#include "builtin/session.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"
#include "util/base/file.h"

struct export_args {
	struct session session;
	struct annotate_config annotate_config;
	const char *format, *output, *event, *baseline, *title;
	struct export_job job;
};

#define ARG(...) OPTION_FIELD(struct export_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 0, "format", "FORMAT",
	  "folded, svg, html, pprof or firefox (default: by OUT's extension)", ARG(format) },
	{ 'o', "output", "OUT", "where to write (default: standard output)", ARG(output) },
	{ 'e', "event", "NAME", "which event (default: the first; for html and firefox, all)",
	  ARG(event) },
	{ 0, "baseline", "OLD", "show the change since this recording", ARG(baseline) },
	{ 0, "title", "TEXT", "the heading (default: the recorded command)", ARG(title) },
	{ 0, "percent-limit", "PERCENT", "svg: leave out lighter frames (default: 0.05)",
	  ARG(job.percent_limit) },
	{ 0, "latency", NULL, "weight by wall-clock share; needs 'record --latency'",
	  ARG(job.view.metric, option__latency) },
	{ 0, "children", NULL, "let --dsos and --symbols match callers too",
	  ARG(job.view.children) },
	{ .help = "", .group = session_options, ARG(session, NULL) },
	{ .help = "Source text in the page",
	  .group = annotate_options,
	  ARG(annotate_config, NULL) },
	{ 0 },
};

static void keep_first_event(struct export_job *job, const struct exporter *exporter)
{
	const struct profile_event *events = job->profile->events.items;
	SCOPED(strbuf) struct strbuf others = { 0 };

	for (size_t i = 1; i < job->events.len; i++)
		strbuf__printf(&others, "%s%s", i > 1 ? ", " : "",
			       events[job->events.items[i]].name);
	console__say("Exporting only %s, as %s holds one event; for %s, give --event.",
		     events[job->events.items[0]].name, exporter->name, strbuf__text(&others));
	job->events.len = 1;
}

static struct error *choose_events(struct export_args *args, const struct exporter *exporter)
{
	struct export_job *job = &args->job;
	const struct profile *profile = job->profile;

	if (args->event)
		TRY(profile__find_event(profile, args->event, vec__extend(&job->events, 1)));
	for (uint32_t event = 0; !args->event && event < profile->events.len; event++)
		if (profile->events.items[event].total.samples)
			vec__push(&job->events, event);
	if (!job->events.len)
		return error__new("there are no samples to export");
	if (job->events.len > 1 && !exporter->several_events)
		keep_first_event(job, exporter);
	vec__for_each(event, &job->events)
		if (job->baseline &&
		    profile__matching_event(job->baseline, &profile->events.items[*event]) ==
			    NO_HANDLE)
			return error__new("%s has no samples of %s; choose another with --event",
					  args->baseline, profile->events.items[*event].name);
	return NULL;
}

/* The command of the heaviest thread. */
static const char *default_title(const struct profile *profile)
{
	AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, profile->tasks.len);
	uint32_t heaviest = 0;

	vec__for_each(tally, &profile->tallies)
		if ((samples[tally->key.task] += tally->weight.samples) > samples[heaviest])
			heaviest = tally->key.task;
	return profile->tasks.len ? profile->tasks.items[heaviest].comm : "";
}

/* Each recording has a clock of its own, so several can be laid together only on the wall's. */
static struct wall_span span_of(const struct session *session)
{
	const struct profile *profile = session->profile;
	struct wall_span all = { UINT64_MAX, 0 };

	if (session->inputs.len <= 1)
		return header__wall_span(reader__header(session->readers.items[0]),
					 profile->first_time, profile->last_time);
	for (size_t i = 0; i < session->inputs.len; i++) {
		const struct header *header = reader__header(session->readers.items[i]);
		struct wall_span span = header__wall_span(header, header->first_sample_time,
							  header->last_sample_time);

		all = (struct wall_span){ MIN(all.start, span.start), MAX(all.end, span.end) };
	}
	return all;
}

static bool is_standard_output(const char *path)
{
	return !path || !strcmp(path, "-");
}

/* A regular file is replaced only by a whole new one. */
static struct error *write_file(const struct exporter *exporter, const struct export_job *job,
				const char *path)
{
	SCOPED(staged_file) struct staged_file staged = { 0 };
	struct stat status;
	mode_t mask = umask(0);

	umask(mask);
	if (lstat(path, &status) || S_ISREG(status.st_mode)) {
		TRY(staged_file__create(&staged, path));
		fchmod(staged.fd, DEFFILEMODE & ~mask);
	}

	FILE *out = fopen(staged.temporary ?: path, "we");

	if (!out)
		return error__system(errno, "cannot write %s", path);
	exporter->write(job, out);
	if (ferror(out) | fclose(out))
		return error__system(errno, "cannot write %s", path);
	return staged.temporary ? staged_file__publish(&staged) : NULL;
}

static struct error *check_apart(const char *output, const char *input)
{
	struct stat status;

	if (!stat(output, &status) && file__is_at(&status, input))
		return error__new("%s is the recording; write to another file", output);
	return NULL;
}

static struct error *check(const struct export_args *args, const struct exporter *exporter)
{
	if (args->baseline && !exporter->differential)
		return error__new(
			"--baseline: %s cannot show a difference; use svg, html or folded",
			exporter->name);
	if (args->job.view.metric && exporter->detail & PROFILE_SAMPLES)
		return error__new("--latency: %s shows each sample at its time instead",
				  exporter->name);
	if (is_standard_output(args->output))
		return exporter->binary && console__is_terminal() ?
			       error__new("%s is binary; name a file with -o", exporter->name) :
			       NULL;
	vec__for_each(path, &args->session.inputs)
		TRY(check_apart(args->output, *path));
	return args->baseline ? check_apart(args->output, args->baseline) : NULL;
}

static uint64_t samples_passed(const struct export_job *job, uint32_t event)
{
	if (!filter__narrows(job->view.filter))
		return job->profile->events.items[event].total.samples;

	AUTO(table) struct table *table = export_job__table(job, event);

	return table->passed.samples;
}

static struct error *check_filters(const struct export_job *job)
{
	vec__for_each(event, &job->events)
		if (samples_passed(job, *event))
			return NULL;
	return error__new("no samples pass the filters%s",
			  filter__picks_functions(job->view.filter) && !job->view.children ?
				  "; with --children, they match callers too" :
				  "");
}

static void export_args__deinit(struct export_args *args)
{
	profile__free(args->job.baseline);
	vec__free(&args->job.events);
	annotate_config__deinit(&args->annotate_config);
	session__deinit(&args->session);
}

static struct error *run(struct invocation *call)
{
	SCOPED(export_args) struct export_args args = { .job.percent_limit = 0.05 };
	struct session *session = &args.session;
	struct export_job *job = &args.job;
	const struct exporter *exporter;

	TRY(invocation__parse(call, &args));
	TRY(exporter__find(args.format, args.output, &exporter));
	TRY(session__open(session));
	TRY(check(&args, exporter));
	TRY(session__complete_view(session, &job->view, "comm,symbol"));
	TRY(session__read(session, exporter->detail | PROFILE_STACKS));
	TRY(session__check_view(session, &job->view));
	if (args.baseline)
		TRY(session__read_another(session, args.baseline, &job->baseline));
	job->profile = session->profile;
	job->header = reader__header(session->readers.items[0]);
	job->title = profile__keep(job->profile, args.title ?: default_title(job->profile));
	job->annotate_config = &args.annotate_config;
	job->span = span_of(session);
	TRY(choose_events(&args, exporter));
	TRY(check_filters(job));

	if (is_standard_output(args.output))
		exporter->write(job, stdout);
	else
		TRY(write_file(exporter, job, args.output));
	gaps__print_of(job->profile, &job->events, view__naming_detail(&job->view));
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.usage = "[--format FORMAT] [-o OUT] [OPTIONS]",
	.summary = "write a flame graph, a page, or a profile for another tool",
	.options = options,
	.run = run,
};
