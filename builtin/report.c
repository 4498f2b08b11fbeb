/* profiler report: where the samples fell, by any combination of sort keys. */
#include "ui/stdio/report.h"

#include "builtin/annotate-options.h"
#include "builtin/dump.h"
#include "builtin/interface.h"
#include "builtin/recorded-dsos.h"
#include "builtin/report-layout.h"
#include "builtin/report-spans.h"
#include "ui/stdio/console.h"
#include "ui/stdio/gaps.h"
#include "ui/stdio/header.h"
#include "ui/stdio/report-group.h"
#include "ui/stdio/report-json.h"
#include "ui/stdio/sharing.h"
#include "ui/stdio/stats.h"
#include "ui/stdio/tasks.h"
#include "util/event/name.h"
#include "util/profile/sharing.h"

struct report_args {
	struct session session;
	struct view view;
	struct report_style style;
	struct annotate_config annotate;
	struct interface interface;
	struct string_vec events;
	struct reshape_steps steps;
	struct spans_request spans;
	bool cache_lines, json, header, header_only, stats, verbose, dump;
	bool tasks, maps, group;
	unsigned int leader; /* of the group */
};

static struct error *parse_call_graph(void *style, const char *value)
{
	return graph_style__parse(style, value ?: "graph");
}

static struct error *parse_inverted(void *style, UNUSED const char *value)
{
	return graph_style__parse(style, "caller");
}

static struct error *parse_ignored_callees(void *field, const char *value)
{
	struct reshape_step *step = vec__extend((struct reshape_steps *)field, 1);

	step->kind = RESHAPE_DROP_CALLEES;
	return regex__new(value, &step->pattern);
}

#define ARG(...) OPTION_FIELD(struct report_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 's', "sort", "KEYS", "what makes a row (default: " SORT_ORDER_DEFAULT "); the keys are",
	  ARG(session.sort), .choices = sort_keys__describe },
	{ 'e', "event", "NAME", "only this event; repeat for several", ARG(events) },
	{ 0, "group", NULL, "the events side by side, in one table", ARG(group) },
	{ 0, "group-sort-idx", "N", "order that table by its event number N, from 0", ARG(leader),
	  .rare = true },
	{ 0, "children", NULL, "add what a function calls to its share (default)",
	  ARG(view.children) },
	{ 'g', "call-graph", "[STYLE]",
	  "graph, fractal, flat, folded or none; a threshold; caller or callee; percent, period or count",
	  ARG(style.graph, parse_call_graph) },
	{ 'G', "inverted", NULL, "the same as -g caller", ARG(style.graph, parse_inverted),
	  .rare = true },
	{ 0, "ignore-callees", "REGEX", "end each stack at its outermost function that matches",
	  ARG(steps, parse_ignored_callees), .rare = true },
	{ 'H', "hierarchy", NULL, "nest the rows by sort key", ARG(style.hierarchy) },
	{ 0, "latency", NULL, "weight by wall-clock share; needs 'record --latency'",
	  ARG(view.metric, option__latency) },
	{ 0, "percentage", "BASE", "of all samples (absolute), or of those filtered in (relative)",
	  ARG(view.relative, option__percentage), .rare = true },
	{ 0, "percent-limit", "PERCENT", "leave out lighter rows", ARG(style.percent_limit) },
	{ 'n', "show-nr-samples", NULL, "add a column of sample counts", ARG(style.show_samples) },
	{ 0, "show-total-period", NULL, "add a column of event counts", ARG(style.show_period),
	  .rare = true },
	{ 0, "show-amounts", NULL, "add a column in the event's unit (default on a terminal)",
	  ARG(style.show_amounts), .rare = true },
	{ 0, "spans", "[=N]", "only how long spans took, and the N slowest (default: 10)",
	  ARG(spans, option__spans) },
	{ 0, "json", NULL, "print the rows as JSON", ARG(json) },
	{ 't', "field-separator", "TEXT", "put TEXT between the columns", ARG(style.separator) },
	{ 'F', NULL, "LIST", "the same as --fields", ARG(style.fields, option__fields) },
	{ .help = "", .group = layout_options, ARG(style, NULL) },
	{ 'U', "hide-unresolved", NULL, "only functions that have a name",
	  ARG(session.filter.only_named), .rare = true },
	{ 'v', "verbose", NULL, "also say which files gave each binary's names", ARG(verbose),
	  .rare = true },
	{ 'D', "dump-raw-trace", NULL, "only print the records as they are, with no names",
	  ARG(dump), .rare = true },
	{ 'I', "show-info", NULL, "the same as --header", ARG(header), .rare = true },
	{ 'q', "quiet", NULL, "print the rows only", ARG(style.quiet) },
	{ .help = "", .group = interface_options, ARG(interface, NULL) },
	{ 0, "header", NULL, "describe the recording first", ARG(header) },
	{ 0, "header-only", NULL, "only describe the recording", ARG(header_only), .rare = true },
	{ 0, "stats", NULL, "only count the records", ARG(stats), .rare = true },
	{ 0, "tasks", NULL, "only list the tasks, each under its parent", ARG(tasks),
	  .rare = true },
	{ 0, "mmaps", NULL, "the same, with what each had mapped", ARG(maps), .rare = true },
	{ .help = "Branches and memory accesses",
	  .group = counting_options,
	  ARG(session.selection.counted, NULL) },
	{ 'b', NULL, NULL, "the same as --branch-stack",
	  OPTION_SETS(struct report_args, session.selection.counted, COUNT_BRANCHES) },
	{ 0, "cache-lines", NULL, "the cache lines that threads share, falsely or truly",
	  ARG(cache_lines) },
	{ .help = "", .group = session_options, ARG(session, NULL) },
	{ .help = "Annotating in the TUI",
	  .group = annotate_options,
	  ARG(annotate, NULL),
	  .rare = true },
	{ 0 },
};

static bool samples_code(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_TRACEPOINT &&
	       (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_DUMMY);
}

static const char *default_keys(const struct report_args *args)
{
	if (args->cache_lines)
		return SHARING_KEYS;
	if (args->session.selection.counted == COUNT_BRANCHES)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (args->session.selection.counted == COUNT_WEIGHTS)
		return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,"
		       "local_ins_lat,local_p_stage_cyc";
	return session__any_event(&args->session, samples_code) ? SORT_ORDER_DEFAULT : "trace";
}

static struct error *complete_view(struct report_args *args)
{
	struct view *view = &args->view;

	view->children &= !args->style.hierarchy &&
			  args->session.selection.counted == COUNT_SAMPLES;
	view->by_line = view->branches_by_line = args->style.graph.by_line;
	view->steps = args->steps.len ? &args->steps : NULL;
	view->relative |= args->session.filter.only_named;
	TRY(session__complete_layout(&args->session, view, &args->style, default_keys(args)));
	return view->filter->parent ? sort_order__parse(&view->order, "parent", NULL) : NULL;
}

static struct error *read_profile(struct report_args *args, int detail)
{
	TRY(session__read(&args->session, detail | sort_order__detail(&args->view.order)));
	return session__check_view(&args->session, &args->view);
}

static void print_headers(const struct session *session)
{
	vec__for_each(reader, &session->readers)
		header__print(reader__header(*reader));
}

static uint64_t print_group(struct report_args *args, const struct u32_vec *events)
{
	SCOPED(table_group) struct table_group group = { 0 };
	struct profile *profile = args->session.profile;
	uint64_t passed = 0;

	vec__for_each(event, events) {
		struct view view = view__of_event(args->view, profile, *event);

		vec__push(&group, table__new(profile, &view));
		passed += (*vec__last(&group))->passed.samples;
	}
	table_group__print(&group, args->leader, &args->style);
	return passed;
}

/* Returns how many samples it showed. */
static uint64_t print_tables(struct report_args *args, const struct u32_vec *events)
{
	struct profile *profile = args->session.profile;
	uint64_t passed = 0;

	console__start_pager();
	if (args->header)
		print_headers(&args->session);
	report__print_preamble(profile, &args->style);
	if (args->group && events->len > 1)
		return print_group(args, events);
	args->view.with_call_trees = args->style.graph.layout != LAYOUT_NONE;
	vec__for_each(event, events) {
		struct view view = view__of_event(args->view, profile, *event);
		AUTO(table) struct table *table = table__new(profile, &view);

		(args->cache_lines ? sharing__print : report__print)(table, &args->style);
		passed += table->passed.samples;
	}
	return passed;
}

static struct error *print_report(struct report_args *args)
{
	bool stacks = args->view.children || args->steps.len ||
		      (args->style.graph.layout != LAYOUT_NONE && !args->json);
	struct session *session = &args->session;
	int naming = view__naming_detail(&args->view);
	AUTO_VEC struct u32_vec events = { 0 };

	session->selection.shown_events = args->events;
	stacks &= session__any_event(session, event_attr__has_stacks);
	TRY(read_profile(args, stacks ? PROFILE_STACKS : 0));
	TRY(session__choose_events(session, &args->events, &events));
	if (args->leader && args->leader >= events.len)
		return error__new("--group-sort-idx: there are only %zu events, counted from 0",
				  events.len);

	struct profile *profile = session->profile;

	/* The slow part comes before the pager, which would hide its progress. */
	profile__naming(profile, naming);

	uint64_t passed = args->json ? report__print_json(profile, &args->view, &events,
							  args->style.percent_limit) :
				       print_tables(args, &events);

	TRY(console__finish());
	if (!passed)
		feedback__warn(session->feedback, profile->tallies.len ?
							  "no samples pass the filters" :
							  "there are no samples to show");
	gaps__print_of(profile, &events, naming);
	if (args->verbose)
		session__say_sources_of_names(session);
	return NULL;
}

/* A piped recording describes itself as it goes, so its header is whole only at its end. */
static struct error *describe(struct report_args *args)
{
	struct session *session = &args->session;

	if (args->stats || !reader__header(session->readers.items[0])->hostname)
		TRY(session__read(session, 0));
	if (args->header || args->header_only)
		print_headers(session);
	if (args->stats)
		stats__print(session->readers.items, session->readers.len, session->profile);
	return NULL;
}

static struct error *list_tasks(const struct report_args *args)
{
	console__start_pager();
	vec__for_each(reader, &args->session.readers)
		TRY(tasks__print(*reader, args->maps));
	return NULL;
}

static struct error *choose_first_event(void *context, struct browser_options *start,
					UNUSED uint32_t *function)
{
	const struct report_args *args = context;

	return args->events.len ? profile__find_event(args->session.profile, args->events.items[0],
						      &start->view.event) :
				  NULL;
}

static struct error *browse(struct report_args *args)
{
	struct browser_options start = { args->view, args->style, .annotate = args->annotate,
					 .opens_early = !args->events.len };

	return session__browse(&args->session, sort_order__detail(&args->view.order), &start,
			       choose_first_event, args);
}

static struct error *check_layout(const struct report_args *args)
{
	if (args->spans.wanted && (args->interface.tui || args->events.len || args->session.sort))
		return error__new(
			"--spans does not go with --tui, -e or --sort; choose a span with --where span=NAME");
	if (args->cache_lines &&
	    (args->interface.tui || args->session.sort || args->json || args->style.separator))
		return error__new("--cache-lines does not go with --tui, --sort, --json or -t; "
				  "for those, use --mem-mode --sort " SHARING_KEYS);
	if (args->style.fields.len &&
	    (args->interface.tui || args->json || args->cache_lines || args->spans.wanted))
		return error__new(
			"--fields does not go with --tui, --json, --cache-lines or --spans");
	if (args->group && (args->interface.tui || args->json || args->cache_lines ||
			    args->style.hierarchy || args->style.fields.len))
		return error__new(
			"--group does not go with --tui, --json, --cache-lines, -H or -F");
	if (args->interface.tui && (args->style.graph.by_line || args->steps.len))
		return error__new("-g srcline and --ignore-callees do not go with --tui");
	if (args->leader && !args->group)
		return error__new("--group-sort-idx needs --group");
	if (args->json && (args->interface.tui || args->header || args->header_only ||
			   args->stats || args->style.separator || args->style.hierarchy))
		return error__new("--json does not go with --tui, --header, --stats, -t or -H");
	return NULL;
}

/* These options have a meaning only for text. */
static bool wants_text(const struct report_args *args)
{
	enum graph_layout layout = args->style.graph.layout;

	return args->style.graph.by_line || args->steps.len || args->style.fields.len ||
	       args->verbose || args->dump || args->group || args->tasks || args->maps ||
	       args->cache_lines || args->json || args->spans.wanted || args->header ||
	       args->header_only || args->stats || args->style.separator || layout == LAYOUT_FLAT ||
	       layout == LAYOUT_FOLDED;
}

static void report_args__deinit(struct report_args *args)
{
	session__deinit(&args->session);
	annotate_config__deinit(&args->annotate);
	report_style__free_layout(&args->style);
	vec__free(&args->events);
	vec__for_each(step, &args->steps)
		regex__free(step->pattern);
	vec__free(&args->steps);
}

static struct error *run(struct invocation *call)
{
	SCOPED(report_args)
	struct report_args args = {
		.view.children = true,
		.style.graph = GRAPH_STYLE_DEFAULT,
	};

	TRY(invocation__parse(call, &args));
	TRY(check_layout(&args));
	if (args.cache_lines)
		args.session.selection.counted = COUNT_WEIGHTS;
	args.interface.stdio |= !args.interface.tui && wants_text(&args);
	TRY(interface__choose(&args.interface, &args.session));
	TRY(session__open(&args.session));
	if (args.dump)
		return session__dump(&args.session);
	if (args.tasks || args.maps)
		return list_tasks(&args);
	if (args.header_only || args.stats)
		return describe(&args);
	if (args.spans.wanted)
		return session__report_spans(&args.session, &args.spans, args.json,
					     args.style.separator);
	TRY(complete_view(&args));
	return args.interface.tui ? browse(&args) : print_report(&args);
}

const struct command report_command = {
	.name = "report",
	.usage = "[OPTIONS]",
	.summary = "Show where a recording's samples fell",
	.options = options,
	.run = run,
};
