/* profiler export: a recording as a flame graph, a page, or another tool's input. */
#include "util/export/export.h"

#include <errno.h>

#include "builtin/annotate-options.h"
#include "builtin/session.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"
#include "ui/stdio/web-browser.h"
#include "util/base/file.h"
#include "util/base/text.h"

struct export_args {
	struct session session;
	struct annotate_config annotate_config;
	const char *format, *output, *baseline, *title, *search, *group;
	struct string_vec events;
	bool open;
	struct reshape_steps steps;
	struct words remarks;
	char *default_output, *sort;
	struct export_job job;
};

#define DEFINE_STEP_PARSER(function, kind, of_dso)                            \
	static struct error *function(void *steps, const char *name)          \
	{                                                                     \
		vec__push((struct reshape_steps *)steps,                      \
			  (struct reshape_step){ kind, of_dso, name, NULL }); \
		return NULL;                                                  \
	}

DEFINE_STEP_PARSER(parse_focus, RESHAPE_FOCUS, false)
DEFINE_STEP_PARSER(parse_focus_dso, RESHAPE_FOCUS, true)
DEFINE_STEP_PARSER(parse_fold, RESHAPE_FOLD, false)
DEFINE_STEP_PARSER(parse_fold_dso, RESHAPE_FOLD, true)
DEFINE_STEP_PARSER(parse_collapse, RESHAPE_COLLAPSE_RECURSION, false)

#define ARG(...) OPTION_FIELD(struct export_args, __VA_ARGS__)

static const struct option_spec shape_options[] = {
	{ 0, "group", "KEYS", "what stacks are grouped or labelled by (default: comm)",
	  ARG(group) },
	{ 0, "focus", "FUNCTION", "keep only this function and what it calls",
	  ARG(steps, parse_focus) },
	{ 0, "focus-dso", "BINARY", "keep only this binary and what it calls",
	  ARG(steps, parse_focus_dso) },
	{ 0, "fold", "FUNCTION", "give this function's cost to its callers",
	  ARG(steps, parse_fold) },
	{ 0, "fold-dso", "BINARY", "give this binary's cost to its callers",
	  ARG(steps, parse_fold_dso) },
	{ 0, "collapse-recursion", NULL, "let no function appear twice in a stack",
	  ARG(steps, parse_collapse) },
	{ 0 },
};

static const struct option_spec options[] = {
	{ 0, "format", "FORMAT",
	  "folded, svg, html, pprof or firefox (default: by OUT's extension)", ARG(format) },
	{ 'o', "output", "OUT", "where to write (default: standard output)", ARG(output) },
	{ 0, "open", NULL, "show the result in your browser (default: a page, IN.html)",
	  ARG(open) },
	{ 'e', "event", "NAME", "which event (default: the first; for html and firefox, all)",
	  ARG(events) },
	{ 0, "baseline", "OLD", "show the change since this recording", ARG(baseline) },
	{ 0, "title", "TEXT", "the heading (default: the busiest program's name)", ARG(title) },
	{ 0, "search", "PATTERN", "svg and html: mark what matches", ARG(search) },
	{ 0, "no-source", NULL, "html: leave out the source of the hottest functions",
	  ARG(job.no_source) },
	{ 0, "percent-limit", "PERCENT", "svg: leave out lighter frames (default: 0.05)",
	  ARG(job.percent_limit) },
	{ 0, "latency", NULL, "weight by wall-clock share; needs 'record --latency'",
	  ARG(job.view.metric, option__latency) },
	{ 0, "children", NULL, "let --dsos and --symbols match callers too",
	  ARG(job.view.children) },
	{ .help = "The shape of stacks", .group = shape_options },
	{ .help = "", .group = counting_options, ARG(session.selection.counted, NULL) },
	{ .help = "", .group = session_options, ARG(session, NULL) },
	{ .help = "Source text in the page",
	  .group = annotate_options,
	  ARG(annotate_config, NULL) },
	{ 0 },
};

/* For a format that cannot hold all the events that have samples. */
static void drop_events(struct export_job *job, const struct exporter *exporter)
{
	const struct profile *profile = job->profile;
	SCOPED(strbuf) struct strbuf kept_names = { 0 }, others = { 0 };
	struct u32_vec kept = { 0 };

	for (uint32_t event = 0; exporter->prefers && event < profile->events.len; event++)
		if (exporter->prefers(&profile->events.items[event]))
			vec__push(&kept, event);
	if (!kept.len || !profile->events.items[kept.items[0]].total.samples) {
		kept.len = 0;
		vec__push(&kept, job->events.items[0]);
	}
	vec__for_each(event, &job->events) {
		struct strbuf *list = &others;

		vec__for_each(each, &kept)
			list = *each == *event ? &kept_names : list;
		strbuf__printf(list, "%s%s", list->len ? ", " : "",
			       profile->events.items[*event].name);
	}
	if (others.len)
		console__say("Exporting only %s; for %s, give --event.", strbuf__text(&kept_names),
			     strbuf__text(&others));
	vec__free(&job->events);
	job->events = kept;
}

static struct error *keep_comparable_events(struct export_args *args)
{
	struct u32_vec *events = &args->job.events;
	size_t kept = 0;

	vec__for_each(handle, events) {
		const struct profile_event *event = &args->job.profile->events.items[*handle];
		uint32_t old = profile__matching_event(args->job.baseline, event);

		if (old != NO_HANDLE &&
		    args->job.baseline->events.items[old].has_stacks != event->has_stacks)
			return error__new(
				"--baseline: only one of the recordings has stacks, so no frame would match; record both with -g, or compare them with 'profiler diff'");
		if (old != NO_HANDLE)
			events->items[kept++] = *handle;
		else if (args->events.len || (!kept && handle == vec__last(events)))
			return error__new("%s has no samples of %s; choose another with --event",
					  args->baseline, event->name);
		else
			console__say("Leaving out %s, of which %s has no samples.", event->name,
				     args->baseline);
	}
	events->len = kept;
	return NULL;
}

static struct error *choose_events(struct export_args *args, const struct exporter *exporter)
{
	struct export_job *job = &args->job;

	if (args->events.len > 1 && !exporter->several_events)
		return error__new("--event: %s holds one event; for several, use html or firefox",
				  exporter->name);
	TRY(session__choose_events(&args->session, &args->events, &job->events));
	if (!job->events.len)
		return error__new("there are no samples to export");
	if (!args->events.len && !exporter->several_events)
		drop_events(job, exporter);
	return job->baseline ? keep_comparable_events(args) : NULL;
}

/* The name of the heaviest thread's process. */
static const char *default_title(const struct profile *profile)
{
	AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, profile->tasks.len);
	uint32_t heaviest = 0;

	vec__for_each(tally, &profile->tallies)
		if ((samples[tally->key.task] += tally->weight.samples) > samples[heaviest])
			heaviest = tally->key.task;
	return profile->tasks.len ?
		       profile__process_name(profile, &profile->tasks.items[heaviest]) :
		       "";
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

static void describe_recordings(struct export_args *args)
{
	const struct session *session = &args->session;
	const struct header *last = reader__header(*vec__last(&session->readers));
	struct export_job *job = &args->job;

	job->recording = (struct export_recording){ session->inputs,
						    reader__header(session->readers.items[0]),
						    span_of(session) };
	if (job->baseline)
		job->baseline_recording = (struct export_recording){
			{ &args->baseline, 1, 1 },
			last,
			header__wall_span(last, job->baseline->first_time, job->baseline->last_time)
		};
}

static bool is_standard_output(const char *path)
{
	return !path || !strcmp(path, "-");
}

/* A regular file is replaced only by a whole new one, which keeps its permissions. */
static struct error *write_file(const struct exporter *exporter, const struct export_job *job,
				const char *path)
{
	SCOPED(staged_file) struct staged_file staged = { 0 };
	struct stat status;
	bool is_new = lstat(path, &status);
	mode_t mask = umask(0);

	umask(mask);
	if (is_new || S_ISREG(status.st_mode)) {
		TRY(staged_file__create(&staged, path));
		fchmod(staged.fd, DEFFILEMODE & (is_new ? ~mask : status.st_mode));
	}

	FILE *out = fopen(staged.temporary ?: path, "we");

	if (!out)
		return error__system(errno, "cannot write %s", path);
	exporter->write(job, out);
	if (ferror(out) | fclose(out))
		return error__system(errno, "cannot write %s", path);
	return staged.temporary ? staged_file__publish(&staged) : NULL;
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
	if (args->steps.len && !exporter->reshapes)
		return error__new(
			"%s holds whole stacks, which its viewers focus and fold themselves; "
			"to do that here, use svg, html or folded",
			exporter->name);
	if (args->group && exporter->detail & PROFILE_SAMPLES)
		return error__new("--group: %s has a track for each thread instead",
				  exporter->name);
	if ((args->open || args->search) && !exporter->for_browsers)
		return error__new("--%s: %s is not for a browser; use html or svg",
				  args->open ? "open" : "search", exporter->name);
	if (args->open && is_standard_output(args->output))
		return error__new("--open: a browser needs a file, and not standard output");
	if (is_standard_output(args->output) && exporter->binary && console__is_terminal())
		return error__new("%s is binary; name a file with -o", exporter->name);
	return NULL;
}

static uint64_t samples_passed(const struct export_job *job, uint32_t event)
{
	if (!filter__narrows(job->view.filter) && !job->view.steps->len)
		return job->profile->events.items[event].total.samples;

	AUTO(table) struct table *table = export_job__table(job, event);

	return table->passed.samples;
}

static struct error *check_step(const struct reshape_step *step, struct profile *profile,
				int detail)
{
	struct suggestion suggestion = { .typed = step->name };

	profile__naming(profile, detail);
	vec__for_each(function, &profile->names->functions) {
		if (reshape_step__means(step, profile, function))
			return NULL;
		suggestion__consider(&suggestion,
				     step->of_dso ? function->dso_name : function->name);
	}
	return suggestion__error(&suggestion, step->of_dso ? "binary" : "function",
				 "no stack has it");
}

static struct error *check_filters(const struct export_job *job)
{
	int detail = view__naming_detail(&job->view);

	vec__for_each(step, job->view.steps)
		if (step->name &&
		    !(job->baseline && succeeded(check_step(step, job->baseline, detail))))
			TRY(check_step(step, job->profile, detail));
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
	vec__free(&args->events);
	vec__free(&args->steps);
	words__deinit(&args->remarks);
	free(args->default_output);
	free(args->sort);
	annotate_config__deinit(&args->annotate_config);
	session__deinit(&args->session);
}

static struct error *choose_format(struct export_args *args, const struct exporter **exporter)
{
	const struct string_vec *inputs = &args->session.inputs;

	if (!args->open || args->output)
		return exporter__find(args->format, args->output, exporter);
	TRY(exporter__find(args->format ?: "html", NULL, exporter));

	const char *input = inputs->len && strcmp(inputs->items[0], "-") ?
				    text__basename(inputs->items[0]) :
				    "";

	args->output = args->default_output = mem__printf("%s.%s", *input ? input : "perf.data",
							  (*exporter)->name);
	return NULL;
}

/* Commands can be named otherwise from one run to the next, so a comparison has no groups. */
static struct error *choose_view(struct export_args *args)
{
	struct view *view = &args->job.view;
	struct sort_order groups = { 0 };

	if (args->group)
		TRY(error__wrap(sort_order__parse(&groups, args->group, &args->session.fields),
				"--group"));
	for (size_t i = 0; i < groups.count; i++)
		if (groups.keys[i]->kind > KEY_ATTRIBUTE)
			return error__new(
				"--group: '%s' is about code, and not about threads or samples",
				groups.keys[i]->name);
	args->sort = mem__printf("%s,symbol", args->group ?: args->baseline ? "" : "comm");
	view->steps = &args->steps;
	return session__complete_view(&args->session, view, args->sort);
}

/* Spans are found in a reading of their own, which a pipe does not allow. */
static bool can_read(const struct session *session, const struct attribute *attribute)
{
	vec__for_each(reader, &session->readers) {
		AUTO(reader) struct reader *again = NULL;

		if (attribute->needs_spans && !succeeded(reader__reopen(*reader, &again)))
			return false;
	}
	return true;
}

/* Nobody can ask a file for more later, so it gets these too, where the recording has them. */
static void ask_for_more_attributes(struct session *session)
{
	static const char *const names[] = { "span", "waker", "lock" };

	array__for_each(name, names)
		if (can_read(session, attribute__named(*name)))
			attribute_list__add(&session->selection.attributes,
					    attribute__named(*name));
}

static struct error *read_recordings(struct export_args *args, int detail)
{
	struct session *session = &args->session;
	size_t asked_by_user = session->selection.attributes.len;

	if (detail & PROFILE_ATTRIBUTES)
		ask_for_more_attributes(session);
	TRY(session__read(session, args->baseline ? detail & ~PROFILE_TIMES : detail));
	if (args->baseline)
		TRY(session__read_another(session, args->baseline, &args->job.baseline));
	session->selection.attributes.len = asked_by_user; /* the lack of others is no news */
	return session__check_view(session, &args->job.view);
}

static struct error *prepare_job(struct export_args *args, const struct exporter *exporter)
{
	struct session *session = &args->session;
	struct export_job *job = &args->job;

	TRY(choose_view(args));
	TRY(read_recordings(args, exporter->detail | PROFILE_STACKS));
	job->profile = session->profile;
	job->title = profile__keep(job->profile, args->title ?: default_title(job->profile));
	job->search = profile__keep(job->profile, args->search ?: "");
	job->annotate_config = &args->annotate_config;
	job->remarks = &args->remarks;
	describe_recordings(args);
	TRY(choose_events(args, exporter));
	return check_filters(job);
}

static struct error *run(struct invocation *call)
{
	SCOPED(export_args) struct export_args args = { .job.percent_limit = 0.05 };
	const struct export_job *job = &args.job;
	const struct exporter *exporter;

	TRY(invocation__parse(call, &args));
	TRY(choose_format(&args, &exporter));
	TRY(session__open(&args.session));
	TRY(check(&args, exporter));
	TRY(prepare_job(&args, exporter));
	if (is_standard_output(args.output))
		exporter->write(job, stdout);
	else
		TRY(session__check_output(&args.session, args.output) ?:
			    write_file(exporter, job, args.output));
	gaps__print_of(job->profile, &job->events, view__naming_detail(&job->view));
	vec__for_each(remark, &args.remarks)
		console__say("%s", *remark);
	if (args.default_output)
		console__say("Wrote %s.", args.output);
	return args.open ? web_browser__open(args.output) : NULL;
}

const struct command export_command = {
	.name = "export",
	.usage = "[--format FORMAT] [-o OUT] [OPTIONS]",
	.summary = "Write a flame graph, a page or a profile for another tool",
	.options = options,
	.run = run,
};
