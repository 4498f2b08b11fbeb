/* profiler diff: what costs more or less than it did. */
#include "ui/stdio/diff.h"

#include "builtin/interface.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"
#include "ui/stdio/report-json.h"
#include "util/base/text.h"

enum { EXIT_REGRESSED = 2 };

struct diff_args {
	struct session session;
	struct view view;
	struct diff_style style;
	struct string_vec events;
	bool json, markdown;
	struct interface interface;

	struct string_vec paths[SIDES];
	struct compared_runs runs; /* the first after is the session's */
	VEC(struct diff) diffs; /* one for each event */
};

static struct error *parse_method(void *method, const char *value)
{
	static const char *const names[] = { [DIFF_COST] = "cost",
					     [DIFF_DELTA_ABS] = "delta-abs",
					     [DIFF_DELTA] = "delta",
					     [DIFF_RATIO] = "ratio" };
	size_t found;

	TRY(parse__choice(value, names, ARRAY_SIZE(names), "method", &found));
	*(enum diff_method *)method = found;
	return NULL;
}

static struct error *parse_gate(void *percent, const char *value)
{
	size_t length = strlen(value);

	while (length && strchr("% ", value[length - 1]))
		length--;

	AUTO_FREE char *number = mem__strndup(value, length);

	return parse__decimal(number, percent);
}

#define ARG(...) OPTION_FIELD(struct diff_args, __VA_ARGS__)

/* perf diff spells some of these unlike perf report, so it cannot share the filter options. */
static const struct option_spec options[] = {
	{ 'c', "compute", "METHOD", "cost (default), or as in perf: delta-abs, delta or ratio",
	  ARG(runs.method, parse_method) },
	{ 's', "sort", "KEYS", "what makes a row (default: dso,symbol)", ARG(session.sort) },
	{ 'e', "event", "NAME", "only this event; repeat for several", ARG(events) },
	{ 0, "fail-above", "PERCENT", "exit with 2 if the total or a row grew by this much",
	  ARG(style.fail_above, parse_gate) },
	{ 0, "json", NULL, "print the rows as JSON", ARG(json) },
	{ 0, "markdown", NULL, "print a summary for a pull request", ARG(markdown) },
	{ 0, "tui", NULL, "browse the comparison", ARG(interface.tui) },
	{ 0, "children", NULL, "add what a function calls to its share", ARG(view.children) },
	{ 'b', "baseline-only", NULL, "only rows that OLD has", ARG(style.baseline_only) },
	{ 'p', "period", NULL, "add columns of event counts", ARG(style.show_period) },
	{ 0, "percent-limit", "PERCENT", "leave out rows that are lighter in both",
	  ARG(style.percent_limit) },
	{ 0, "percentage", "BASE", "of all samples (absolute), or of those filtered in (relative)",
	  ARG(view.relative, option__percentage) },
	{ 't', "field-separator", "TEXT", "put TEXT between the columns", ARG(style.separator) },
	{ 'q', "quiet", NULL, "print the rows only", ARG(style.quiet) },
	{ 'f', "force", NULL, "as in perf; a recording's owner is never checked",
	  .parse = option__ignore },
	{ 'C', "comms", "LIST", "only these commands", ARG(session.filter.comms) },
	{ 0, "pid", "LIST", "only these processes", ARG(session.filter.pids) },
	{ 0, "tid", "LIST", "only these threads", ARG(session.filter.tids) },
	{ 'd', "dsos", "LIST", "only these binaries", ARG(session.filter.dsos) },
	{ 'S', "symbols", "LIST", "only these functions", ARG(session.filter.symbols) },
	{ 0, "cpu", "LIST", "only these CPUs", ARG(session.selection.cpus) },
	{ 0, "time", "RANGES", "only these times, as in report", ARG(session.selection.time) },
	{ 0, "slower-than", "DURATION", "only what lies within spans that took this long",
	  ARG(session.selection.slower_than, option__duration) },
	{ 0, "where", "KEY=LIST", "only samples with these values of an attribute",
	  ARG(session.conditions) },
	{ .help = "", .group = counting_options, ARG(session.selection.counted, NULL) },
	{ .help = "Names and source lines", .group = naming_options, ARG(session, NULL) },
	{ 0 },
};

static struct error *take_paths(struct diff_args *args, const struct invocation *call)
{
	enum diff_side side = BEFORE;

	for (int i = 0; i < call->argc; i++) {
		if (call->argc > 2 && side == BEFORE && !strcmp(call->argv[i], "vs"))
			side = AFTER;
		else if (call->argc > 2)
			vec__push(&args->paths[side], call->argv[i]);
	}
	if (call->argc <= 2) {
		/* As in perf, a single name is the newer recording's. */
		vec__push(&args->paths[BEFORE], call->argc == 2 ? call->argv[0] : "perf.data.old");
		vec__push(&args->paths[AFTER],
			  call->argc ? call->argv[call->argc - 1] : "perf.data");
	}
	if (!args->paths[BEFORE].len || !args->paths[AFTER].len)
		return error__new("diff compares two recordings, not %d; for several runs on each "
				  "side, write 'OLD... vs NEW...'",
				  call->argc);
	return NULL;
}

static struct error *read_profiles(struct diff_args *args)
{
	struct session *session = &args->session;

	vec__push(&session->inputs, args->paths[AFTER].items[0]);
	TRY(session__open(session));
	TRY(session__complete_view(session, &args->view, "dso,symbol"));
	TRY(session__read(session,
			  sort_order__detail(&args->view.order) |
				  (args->view.children || args->interface.tui ? PROFILE_STACKS :
										0)));
	vec__push(&args->runs.profiles[AFTER], session->profile);
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		for (size_t i = args->runs.profiles[side].len; i < args->paths[side].len; i++)
			TRY(session__read_another(session, args->paths[side].items[i],
						  vec__extend(&args->runs.profiles[side], 1)));
	compared_runs__match_names(&args->runs, &args->view);
	return session__check_view(session, &args->view);
}

/* The path of a recording that says nothing of @event; or NULL. */
static const char *lacking(const struct diff_args *args, const struct profile_event *event)
{
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; i < args->runs.profiles[side].len; i++)
			if (profile__counterpart(args->runs.profiles[side].items[i], event) ==
			    NO_HANDLE)
				return args->paths[side].items[i];
	return NULL;
}

static bool happened(const struct diff_args *args, const struct profile_event *event)
{
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		vec__for_each(profile, &args->runs.profiles[side]) {
			uint32_t found = profile__matching_event(*profile, event);

			if (found != NO_HANDLE &&
			    !strcmp((*profile)->events.items[found].name, event->name))
				return true;
		}
	return false;
}

static struct error *choose_events(const struct diff_args *args, struct u32_vec *events)
{
	const struct profile *first = args->session.profile;

	if (args->events.len)
		return session__choose_events(&args->session, &args->events, events);
	for (uint32_t i = 0; i < first->events.len; i++)
		if (!first->events.items[i].metric->on_request &&
		    happened(args, &first->events.items[i]))
			vec__push(events, i);
	return NULL;
}

/* Beside a recording without stacks, every caller would seem to be new. */
static struct error *check_stacks(const struct diff_args *args, const struct diff *diff)
{
	const char *with = NULL, *without = NULL;

	for (enum diff_side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; i < diff->runs[side].len; i++)
			*(table__event(diff->runs[side].items[i])->has_stacks ? &with : &without) =
				args->paths[side].items[i];
	if (args->view.children && with && without)
		return error__new("--children: %s has stacks, but %s has none; record both with -g",
				  with, without);
	return NULL;
}

static struct error *compare_event(struct diff_args *args, const struct profile_event *event)
{
	struct diff *diff = vec__extend(&args->diffs, 1);

	diff__init(diff, &args->runs, args->view, event);
	return check_stacks(args, diff);
}

/* A gate that looks at nothing must not pass. */
static struct error *check_filters(const struct diff_args *args)
{
	vec__for_each(diff, &args->diffs)
		if (diff->rows.len)
			return NULL;
	if (!filter__narrows(&args->session.filter))
		return NULL;
	if (args->style.fail_above >= 0)
		return error__new("--fail-above: no samples pass the filters");
	feedback__warn(args->session.feedback, "no samples pass the filters");
	return NULL;
}

static struct error *compare(struct diff_args *args)
{
	const struct profile *first = args->session.profile;
	AUTO_VEC struct u32_vec events = { 0 };

	TRY(choose_events(args, &events));
	vec__for_each(event, &events)
		if (!lacking(args, &first->events.items[*event]))
			TRY(compare_event(args, &first->events.items[*event]));
	if (!args->diffs.len)
		return error__new(
			"%s and %s have samples of no event in common; see 'profiler evlist'",
			args->paths[BEFORE].items[0], args->paths[AFTER].items[0]);
	vec__for_each(handle, &events) {
		const struct profile_event *event = &first->events.items[*handle];

		if (lacking(args, event) && args->events.len)
			return error__new("%s has no samples of %s", lacking(args, event),
					  event->name);
		if (lacking(args, event))
			console__say("%s is not compared, as %s has no samples of it", event->name,
				     lacking(args, event));
	}
	return check_filters(args);
}

static void print_json(const struct diff_args *args)
{
	AUTO(json) struct json *json = json__new(stdout);

	json__begin_object(json, NULL);
	json__integer(json, "version", REPORT_JSON_VERSION);
	json__begin_array(json, "events");
	vec__for_each(diff, &args->diffs)
		diff__write_json(diff, &args->style, json);
	json__end_array(json);
	json__end_object(json);
	putchar('\n');
}

static struct error *print(const struct diff_args *args)
{
	if (args->json) {
		print_json(args);
	} else {
		console__start_pager();
		vec__for_each(diff, &args->diffs)
			(args->markdown ? diff__print_markdown : diff__print)(diff, &args->style);
	}
	TRY(console__finish());
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		gaps__print(args->runs.profiles[side].items[0], view__naming_detail(&args->view));
	return NULL;
}

static struct error *browse(struct diff_args *args)
{
	struct browser_options start = { args->view, .style.graph = GRAPH_STYLE_DEFAULT,
					 .compared = &args->runs };

	start.view.event = args->diffs.items->tables[AFTER]->view.event;
	return session__browse(&args->session, 0, &start, NULL, NULL);
}

static bool fails_gate(const struct diff_args *args)
{
	bool failed = false;

	vec__for_each(diff, &args->diffs)
		failed |= diff__report_regressions(diff, &args->style);
	if (failed && args->paths[BEFORE].len + args->paths[AFTER].len == 2)
		console__say("one run on each side cannot show how much runs vary; "
			     "give five of each, as in 'OLD... vs NEW...'");
	return failed;
}

static void diff_args__deinit(struct diff_args *args)
{
	vec__for_each(diff, &args->diffs)
		diff__deinit(diff);
	vec__free(&args->diffs);
	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		vec__for_each(profile, &args->runs.profiles[side])
			if (*profile != args->session.profile)
				profile__free(*profile);
		vec__free(&args->runs.profiles[side]);
		vec__free(&args->paths[side]);
	}
	vec__free(&args->events);
	session__deinit(&args->session);
}

static struct error *run(struct invocation *call)
{
	SCOPED(diff_args) struct diff_args args = { .style.fail_above = -1 };

	TRY(invocation__parse(call, &args));
	if (args.json + args.markdown + !!args.style.separator > 1)
		return error__new("choose one of --json, --markdown and -t");
	if (args.interface.tui &&
	    (args.json || args.markdown || args.style.separator || args.style.fail_above >= 0))
		return error__new("--tui does not go with --json, --markdown, -t or --fail-above");
	args.interface.stdio = !args.interface.tui;
	TRY(interface__choose(&args.interface, &args.session));
	TRY(take_paths(&args, call));
	TRY(read_profiles(&args));
	TRY(compare(&args));
	if (args.interface.tui)
		return browse(&args);
	TRY(print(&args));
	if (fails_gate(&args))
		call->status = EXIT_REGRESSED;
	return NULL;
}

const struct command diff_command = {
	.name = "diff",
	.usage = "[OPTIONS] [[OLD] NEW | OLD... vs NEW...]",
	.summary = "Compare the costs in two recordings",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
