/* profiler annotate: a function's samples, instruction by instruction and line by line. */
#include "builtin/annotate-options.h"
#include "builtin/dump.h"
#include "builtin/interface.h"
#include "ui/stdio/annotation.h"
#include "ui/stdio/console.h"
#include "util/profile/partial-name.h"

/* With no symbol named: so many functions, of those with at least this share. */
enum { HOTTEST_FUNCTIONS = 10 };
#define LEAST_PERCENT 1.0

struct annotate_args {
	struct session session;
	struct annotate_config config;
	struct annotation_style style;
	const char *symbol;
	double percent_limit;
	struct interface interface;
	bool quiet, children, dump;
};

static struct error *parse_percent_type(void *field, const char *value)
{
	static const char *const names[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };
	struct annotation_style *style = field;
	size_t type;

	TRY(parse__choice(value, names, ARRAY_SIZE(names), "type", &type));
	style->by_hits = type % 2;
	style->global = type / 2;
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct annotate_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 's', "symbol", "NAME", "the function (default: the hottest ones)", ARG(symbol) },
	{ .help = "", .group = interface_options, ARG(interface, NULL) },
	{ 0, "stdio2", NULL, "the same as --stdio", ARG(interface.stdio) },
	{ 0, "source-first", NULL, "show the source, with a share for each line",
	  ARG(style.source_first) },
	{ 0, "no-source", NULL, "show instructions only", ARG(style.no_source) },
	{ 0, "children", NULL, "add what each call costs, in text too (default)", ARG(children) },
	{ 'n', "show-nr-samples", NULL, "show sample counts", ARG(style.show_samples) },
	{ 0, "show-total-period", NULL, "show event counts", ARG(style.show_period) },
	{ 'l', "print-line", NULL, "put FILE:LINE after hot instructions", ARG(style.print_lines) },
	{ 'P', "full-paths", NULL, "show whole paths of source files", ARG(style.full_paths) },
	{ 0, "percent-limit", "PERCENT", "with no symbol: all functions with at least this share",
	  ARG(percent_limit) },
	{ 0, "percent-type", "TYPE",
	  "local-period (default), local-hits, global-period or global-hits",
	  ARG(style, parse_percent_type), .rare = true },
	{ 'D', "dump-raw-trace", NULL, "only print the records as they are, with no names",
	  ARG(dump), .rare = true },
	{ 'q', "quiet", NULL, "leave out the notes on missing source", ARG(quiet) },
	{ .help = "Code and source", .group = annotate_options, ARG(config, NULL) },
	{ .help = "", .group = session_options, ARG(session, NULL) },
	{ 0 },
};

struct subject {
	struct annotation_subject code;
	uint32_t function;
};

struct subjects VEC_MEMBERS(struct subject);

static void add_subject(struct subjects *subjects, const struct subject *subject)
{
	vec__for_each(known, subjects)
		if (known->code.dso == subject->code.dso &&
		    known->code.start == subject->code.start &&
		    known->code.inlined == subject->code.inlined)
			return;
	vec__push(subjects, *subject);
}

static bool is_wanted(const struct annotate_args *args, const struct table *table,
		      const struct row *row, size_t found)
{
	double percent = table__percent(table, &row->self);

	if (args->percent_limit >= 0)
		return percent >= args->percent_limit;
	return args->session.filter.symbols.len || !found ||
	       (found < HOTTEST_FUNCTIONS && percent >= LEAST_PERCENT);
}

/* The heaviest first. */
static void find_subjects(const struct annotate_args *args, struct annotator *annotator,
			  const struct view *view, struct subjects *subjects)
{
	AUTO(table) struct table *table = table__new(args->session.profile, view);

	vec__for_each(rank, &table->ranking) {
		const struct row *row = &table->rows.items[*rank];
		struct subject subject = {
			.function = profile__site(table->profile, row->site)->function
		};

		if (is_wanted(args, table, row, subjects->len) &&
		    succeeded(annotator__find(annotator, subject.function, &subject.code)))
			add_subject(subjects, &subject);
	}
}

static struct error *nothing_found(const struct annotate_args *args)
{
	struct suggestion suggestion = { .typed = args->symbol };

	if (!args->symbol)
		return error__new("there are no samples to annotate");
	vec__for_each(function, &args->session.profile->names->functions)
		if (strcmp(function->name, args->symbol))
			suggestion__consider(&suggestion, function->name);
	if (suggestion.best)
		return error__new("'%s' has no samples; did you mean '%s'?", args->symbol,
				  suggestion.best);
	return error__new("'%s' has no samples; 'profiler report' with the same filters lists the "
			  "functions that do",
			  args->symbol);
}

/* DWARF is read only if no symbol of that name has self time: it may be a caller, or inlined. */
static struct annotator *prepare(const struct annotate_args *args, struct view *view,
				 struct subjects *subjects)
{
	struct annotator *annotator = annotator__new(args->session.profile, view, &args->config);

	view->inlines = view->children = false;
	find_subjects(args, annotator, view, subjects);
	if (!subjects->len) {
		view->inlines = !args->session.no_inline;
		view->children = true;
		find_subjects(args, annotator, view, subjects);
	}
	return annotator;
}

/* Replaces a part of a name with the one function's that it can mean. */
static struct error *complete_name(struct annotate_args *args, struct view view)
{
	struct words *symbols = &args->session.filter.symbols;
	struct filter others = args->session.filter;
	const char *whole;

	if (!args->symbol)
		return NULL;
	others.symbols.len = 0;
	view.filter = &others;
	view.inlines = !args->session.no_inline;
	TRY(profile__complete_name(args->session.profile, view, args->symbol, &whole));
	if (whole) {
		free(*vec__last(symbols));
		args->symbol = *vec__last(symbols) = mem__strdup(whole);
	}
	return NULL;
}

/* Fails only if there is nothing to print at all. */
static struct error *print_all(const struct annotate_args *args, struct view *view)
{
	const struct profile *profile = args->session.profile;
	AUTO(error) struct error *failure = NULL;
	bool printed = false;

	for (view->event = 0; view->event < profile->events.len; view->event++) {
		if (profile->events.items[view->event].metric->on_request)
			continue;

		AUTO_VEC struct subjects subjects = { 0 };
		AUTO(annotator) struct annotator *annotator = prepare(args, view, &subjects);

		vec__for_each(subject, &subjects) {
			AUTO(annotation) struct annotation *annotation = NULL;
			struct error *error = annotator__annotate(annotator, &subject->code,
								  &annotation);

			if (error) {
				feedback__warn_of(profile->feedback, TAKE(failure));
				failure = error;
				continue;
			}
			vec__for_each(note, &annotation->notes)
				feedback__warn(args->quiet ? NULL : profile->feedback, "%s", *note);
			console__start_pager();
			annotation__print(annotation, &profile->events.items[view->event],
					  &args->style);
			printed = true;
		}
	}
	if (!printed)
		return TAKE(failure) ?: nothing_found(args);
	feedback__warn_of(profile->feedback, TAKE(failure));
	return NULL;
}

/* The browser opens on the hottest function; if others are wanted too, over their rows. */
static struct error *choose_start(void *context, struct browser_options *start, uint32_t *function)
{
	struct annotate_args *args = context;
	struct view *view = &start->view;

	TRY(complete_name(args, *view));
	for (view->event = 0; view->event < args->session.profile->events.len; view->event++) {
		AUTO_VEC struct subjects subjects = { 0 };

		annotator__free(prepare(args, view, &subjects));
		if (subjects.len) {
			*function = subjects.items[0].function;
			start->no_rows = args->symbol && subjects.len == 1;
			return NULL;
		}
	}
	return nothing_found(args);
}

static struct error *browse(struct annotate_args *args, const struct view *view)
{
	struct browser_options start = {
		.view = *view,
		.style = { .show_samples = args->style.show_samples,
			   .show_period = args->style.show_period,
			   .graph = GRAPH_STYLE_DEFAULT },
		.annotate = args->config,
		.no_source = args->style.no_source,
		.source_first = args->style.source_first,
	};

	return session__browse(&args->session, 0, &start, choose_start, args);
}

static void annotate_args__deinit(struct annotate_args *args)
{
	session__deinit(&args->session);
	annotate_config__deinit(&args->config);
}

static struct error *run(struct invocation *call)
{
	SCOPED(annotate_args) struct annotate_args args = { .percent_limit = -1, .children = true };
	struct view view = { .filter = &args.session.filter };

	TRY(invocation__parse(call, &args));
	if (call->argc > !args.symbol)
		return error__new("annotate takes one symbol; quote a name that has spaces in it");
	args.symbol = args.symbol ?: call->argv[0];
	if (args.symbol)
		vec__push(&args.session.filter.symbols, mem__strdup(args.symbol));
	TRY(sort_order__parse(&view.order, "dso,symbol", NULL));
	if (args.interface.tui && (args.style.global || args.style.by_hits))
		return error__new("--percent-type does not go with --tui");
	args.interface.stdio |= args.style.global || args.style.by_hits ||
				(args.dump && !args.interface.tui);
	TRY(interface__choose(&args.interface, &args.session));
	TRY(session__open(&args.session));
	if (args.dump)
		return session__dump(&args.session);
	if (args.interface.tui)
		return browse(&args, &view);
	TRY(session__read(&args.session, PROFILE_JUMPS | (args.children ? PROFILE_STACKS : 0)));
	TRY(complete_name(&args, view));
	return print_all(&args, &view);
}

const struct command annotate_command = {
	.name = "annotate",
	.usage = "[OPTIONS] [SYMBOL]",
	.summary = "Show a function's samples by source line and instruction",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
