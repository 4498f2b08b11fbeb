/* profiler diff: how the shares moved between two recordings. */
#include "ui/stdio/diff.h"

#include "builtin/session.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"

struct diff_args {
	struct session session;
	struct view view;
	enum diff_method method;
	struct diff_style style;
};

static struct error *parse_method(void *method, const char *value)
{
	static const char *const names[] = {
		[DIFF_DELTA_ABS] = "delta-abs", [DIFF_DELTA] = "delta", [DIFF_RATIO] = "ratio"
	};
	size_t found;

	TRY(parse__choice(value, names, ARRAY_SIZE(names), "method", &found));
	*(enum diff_method *)method = found;
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct diff_args, __VA_ARGS__)

/* perf diff spells some of these unlike perf report, so it cannot share the filter options. */
static const struct option_spec options[] = {
	{ 'c', "compute", "METHOD", "delta-abs (default), delta or ratio",
	  ARG(method, parse_method) },
	{ 's', "sort", "KEYS", "what makes a row (default: dso,symbol)", ARG(session.sort) },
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
	  ARG(session.force) },
	{ 'C', "comms", "LIST", "only these commands", ARG(session.filter.comms) },
	{ 0, "pid", "LIST", "only these processes", ARG(session.filter.pids) },
	{ 0, "tid", "LIST", "only these threads", ARG(session.filter.tids) },
	{ 'd', "dsos", "LIST", "only these binaries", ARG(session.filter.dsos) },
	{ 'S', "symbols", "LIST", "only these functions", ARG(session.filter.symbols) },
	{ 0, "cpu", "LIST", "only these CPUs", ARG(session.selection.cpus) },
	{ 0, "time", "RANGES", "only these times, as in report", ARG(session.selection.time) },
	{ .help = "Names and source lines", .group = naming_options, ARG(session, NULL) },
	{ 0 },
};

static void compare_event(const struct diff_args *args, struct profile *old, uint32_t old_event,
			  uint32_t new_event)
{
	struct view old_view = args->view, new_view = args->view;
	SCOPED(diff) struct diff diff = { 0 };

	old_view.event = old_event;
	new_view.event = new_event;

	AUTO(table) struct table *before = table__new(old, &old_view);
	AUTO(table) struct table *after = table__new(args->session.profile, &new_view);

	diff__init(&diff, before, after, args->method);
	diff__print(&diff, &args->style);
}

static struct error *compare(struct diff_args *args, struct profile *old, const char *old_path)
{
	struct profile *new = args->session.profile;
	int naming = view__naming_detail(&args->view);
	bool any = false;

	profile__naming(old, naming);
	profile__naming(new, naming);
	console__start_pager();
	for (uint32_t event = 0; event < new->events.len; event++) {
		uint32_t match = profile__matching_event(old, &new->events.items[event]);

		if (match != NO_HANDLE && new->events.items[event].total.samples) {
			compare_event(args, old, match, event);
			any = true;
		}
	}
	if (!any)
		return error__new(
			"%s and %s have samples of no event in common; see 'profiler evlist'",
			old_path, args->session.inputs.items[0]);
	TRY(console__finish());
	gaps__print(old, naming);
	gaps__print(new, naming);
	return NULL;
}

static void diff_args__deinit(struct diff_args *args)
{
	session__deinit(&args->session);
}

static struct error *run(struct invocation *call)
{
	SCOPED(diff_args) struct diff_args args = { 0 };
	struct session *session = &args.session;

	TRY(invocation__parse(call, &args));
	if (call->argc > 2)
		return error__new("diff compares two recordings, not %d", call->argc);

	/* As in perf, a single name is the newer recording's. */
	const char *old_path = call->argc == 2 ? call->argv[0] : "perf.data.old";
	AUTO(profile) struct profile *old = NULL;

	vec__push(&session->inputs, call->argc ? call->argv[call->argc - 1] : "perf.data");
	TRY(session__open(session));
	TRY(session__complete_view(session, &args.view, "dso,symbol"));
	TRY(session__read(session, sort_order__detail(&args.view.order) |
					   (args.view.children ? PROFILE_STACKS : 0)));
	TRY(session__read_another(session, old_path, &old));
	return compare(&args, old, old_path);
}

const struct command diff_command = {
	.name = "diff",
	.usage = "[OPTIONS] [[OLD] NEW]",
	.summary = "compare two recordings",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
