/* profiler top: where the time is going now. */
#include <math.h>

#include "builtin/annotate-options.h"
#include "builtin/interface.h"
#include "builtin/report-layout.h"
#include "builtin/sampling-options.h"
#include "builtin/target-options.h"
#include "ui/stdio/console.h"
#include "ui/tui/activity.h"
#include "util/base/clock.h"
#include "util/probe/target-probes.h"
#include "util/profile/events.h"
#include "util/profile/monitor.h"
#include "util/profile/own-code.h"

enum { DEFAULT_TEXT_ROWS = 20 };

#define HALF_LIFE_SECONDS 10.0
#define SHORTEST_DELAY_SECONDS 0.05
#define LONGEST_DELAY_SECONDS 86400.0
#define FIRST_DELAY (300 * NSEC_PER_MSEC)
/* A pause holds back the renewal that bounds memory, but only for so long. */
#define MOST_GROWTH 5.0

struct top {
	struct session session; /* only for its options */
	struct target_options target_options;
	struct target_probes probes;
	struct monitor_options monitor_options;
	struct browser_options display;
	struct interface interface;
	double delay;
	unsigned int rows;
	bool zero;

	struct target *target;
	struct monitor *monitor;
	struct profile *shown;
	struct browser *browser; /* or NULL */
	bool forget; /* the user has asked to, since the last update */
};

static struct error *parse_delay(void *field, const char *value)
{
	double *seconds = field;

	TRY(parse__decimal(value, seconds));
	if (*seconds < SHORTEST_DELAY_SECONDS || *seconds > LONGEST_DELAY_SECONDS)
		return error__new("must be from %g to %g seconds", SHORTEST_DELAY_SECONDS,
				  LONGEST_DELAY_SECONDS);
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct top, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'd', "delay", "SECONDS", "the time between updates (default: 2)",
	  ARG(delay, parse_delay) },
	{ 'z', "zero", NULL, "forget all samples at each update", ARG(zero) },
	{ 's', "sort", "KEYS", "what makes a row, as in report (default: dso,symbol)",
	  ARG(session.sort) },
	{ 0, "children", NULL, "with -g, add what a function calls to its share (default)",
	  ARG(display.view.children) },
	{ 'n', "show-nr-samples", NULL, "add a column of sample counts",
	  ARG(display.style.show_samples) },
	{ 0, "percent-limit", "PERCENT", "leave out lighter rows",
	  ARG(display.style.percent_limit) },
	{ 0, "show-total-period", NULL, "add a column of event counts",
	  ARG(display.style.show_period), .rare = true },
	{ 'H', "hierarchy", NULL, "nest the rows by sort key", ARG(display.style.hierarchy) },
	{ 0, "percentage", "BASE", "of all samples (absolute), or of those filtered in (relative)",
	  ARG(display.view.relative, option__percentage), .rare = true },
	{ 0, "max-stack", "N", "only the innermost N frames of each stack",
	  ARG(session.selection.max_stack), .rare = true },
	{ 'K', "hide_kernel_symbols", NULL, "the same as --all-user",
	  ARG(monitor_options.sampler.sampling.events, option__all_user) },
	{ 'U', "hide_user_symbols", NULL, "the same as --all-kernel",
	  ARG(monitor_options.sampler.sampling.events, option__all_kernel) },
	{ .help = "", .group = layout_options, ARG(display.style, NULL), .rare = true },
	{ 'E', "entries", "N", "with --stdio, print N rows (default: 20)", ARG(rows) },
	{ 0, "comms", "LIST", "only these commands", ARG(session.filter.comms) },
	{ 0, "dsos", "LIST", "only these binaries", ARG(session.filter.dsos) },
	{ 0, "symbols", "LIST", "only these functions", ARG(session.filter.symbols) },
	{ .help = "", .group = interface_options, ARG(interface, NULL) },
	{ .help = "What to profile", .group = target_options, ARG(target_options, NULL) },
	{ 'i', "no-inherit", NULL, "leave out children, and threads that start later",
	  ARG(target_options.no_inherit), .rare = true },
	{ .help = "What to sample",
	  .group = sampling_options,
	  ARG(monitor_options.sampler.sampling, NULL) },
	{ 0, "all-cgroups", NULL, "each sample's cgroup, as --sort cgroup implies",
	  ARG(monitor_options.sampler.sampling.sample_cgroup), .rare = true },
	{ 0, "off-cpu", NULL, "also the time spent blocked, or waiting for a CPU",
	  ARG(monitor_options.sampler.sampling.off_cpu) },
	{ 0, "hide-idle", "[=FUNCTIONS]", "leave out waits for work to come, or those in FUNCTIONS",
	  ARG(session, option__hide_idle) },
	{ .help = "Names and source lines", .group = naming_options, ARG(session, NULL) },
	{ .help = "Annotating",
	  .group = annotate_options,
	  ARG(display.annotate, NULL),
	  .rare = true },
	{ 0 },
};

static struct profile *take_profile(struct top *top, bool forget)
{
	return monitor__take(top->monitor,
			     forget || top->zero ? 0 : exp2(-top->delay / HALF_LIFE_SECONDS));
}

static void replace_shown(struct top *top)
{
	monitor__follow_jits(top->monitor);

	struct profile *next = take_profile(top, false);

	if (HAVE_TUI && top->browser)
		browser__show(top->browser, next);
	profile__free(top->shown);
	top->shown = next;
	profile__keep_own_code(next, session__inlines(&top->session));
}

static struct error *print_update(void *context, bool last)
{
	struct top *top = context;

	replace_shown(top);
	if (console__is_terminal())
		fputs("\033[H\033[2J", stdout);
	report__print_preamble(top->shown, &top->display.style);
	for (uint32_t event = 0; event < top->shown->events.len; event++) {
		if (top->shown->events.items[event].metric->on_request)
			continue;

		struct view view = view__of_event(top->display.view, top->shown, event);
		AUTO(table) struct table *table = table__new(top->shown, &view);

		table->ranking.len = MIN(table->ranking.len, top->rows);
		report__print(table, &top->display.style);
	}
	TRY(console__finish());
	return !last && monitor__growth(top->monitor) >= 1 ? monitor__renew(top->monitor) : NULL;
}

static struct sampling_loop loop_of(struct top *top)
{
	struct sampling_loop loop = { top->target, .period = (uint64_t)(top->delay * NSEC_PER_SEC),
				      .context = top };

	monitor__connect(top->monitor, &loop);
	return loop;
}

static struct error *print_until_ended(struct top *top)
{
	struct sampling_loop loop = loop_of(top);
	enum target_state state;

	top->display.style.graph.layout = LAYOUT_NONE;
	loop.end_period = print_update;
	return sampling_loop__run(&loop, &state);
}

static enum loop_request step_browser(void *context, int fd, uint64_t deadline)
{
	struct top *top = context;
	uint64_t left = deadline - MIN(deadline, clock__now());

	if (!browser__step(top->browser, fd, (int)(left / NSEC_PER_MSEC + 1)))
		return LOOP_QUIT;
	top->forget = browser__take_reset(top->browser);
	return top->forget ? LOOP_END_PERIOD : LOOP_GO_ON;
}

static struct error *update_browser(void *context, bool last)
{
	struct top *top = context;
	double growth = monitor__growth(top->monitor);

	if (browser__is_paused(top->browser) && !top->forget && !last && growth < MOST_GROWTH) {
		profile__free(take_profile(top, false));
		return NULL;
	}
	if (top->forget)
		profile__free(take_profile(top, true));
	if (growth >= 1 && !last) {
		browser__forget_dsos(top->browser);
		TRY(monitor__renew(top->monitor));
	}
	replace_shown(top);
	return NULL;
}

/* After the target has ended, its last profile stays until the user leaves. */
static struct error *browse_live(struct top *top)
{
	replace_shown(top);
	if (top->monitor_options.sampler.sampling.off_cpu)
		TRY(profile__find_event(top->shown, made_up_event__name(MADE_UP_WALL),
					&top->display.view.event));

	AUTO(browser) struct browser *browser = browser__new(top->shown, &top->display);
	struct sampling_loop loop = loop_of(top);
	enum target_state state;

	top->browser = browser;
	loop.first_period = MIN(FIRST_DELAY, loop.period);
	loop.wait = step_browser;
	loop.end_period = update_browser;
	TRY(sampling_loop__run(&loop, &state));
	if (state != TARGET_ENDED)
		return NULL;
	target__finish(top->target);
	browser__end_updates(browser);
	while (browser__step(browser, -1, -1))
		;
	return NULL;
}

static struct error *start(struct top *top, char *const *command_line)
{
	struct monitor_options *monitor = &top->monitor_options;
	struct session *session = &top->session;

	if (monitor->sampler.sampling.call_graph.mode == CALL_GRAPH_BRANCHES)
		return error__new("--call-graph lbr is for 'profiler record'; here, use -g");
	top->display.view.children &= !top->display.style.hierarchy;
	TRY(session__complete_layout(session, &top->display.view, &top->display.style,
				     "dso,symbol"));
	if (top->display.style.fields.len && top->interface.tui)
		return error__new("--fields does not go with --tui");
	top->interface.stdio |= top->display.style.fields.len > 0;
	TRY(interface__choose(&top->interface, session));
	monitor->sampler.command_line = command_line;
	monitor->sampler.symbols = session->symbol_config;
	monitor->sampler.sampling.names_leaves =
		!target_options__are_system_wide(&top->target_options);
	monitor->sampler.sampling.no_language_frames = session->symbol_config.no_language_frames;
	monitor->srclines = session->srcline_config;
	monitor->detail = PROFILE_STACKS | sort_order__detail(&top->display.view.order);
	monitor->selection = session->selection;
	monitor->sampler.sampling.sample_cpu = attribute_list__has(&session->selection.attributes,
								   attribute__named("cpu"));
	monitor->sampler.sampling.sample_cgroup |=
		attribute_list__has(&session->selection.attributes, attribute__named("cgroup"));
	if (top->interface.tui)
		top->target_options.command_streams = STREAMS_OFF_TERMINAL;
	TRY(target_probes__set(&top->probes, &top->target_options,
			       &monitor->sampler.sampling.events, NULL, NULL));
	TRY(target__new(&top->target_options, &top->target));

	struct feedback *feedback = session->feedback ?: console__feedback();

	TRY(monitor__new(monitor, top->target, feedback, &top->monitor));
	return target__start(top->target, feedback);
}

static void top__deinit(struct top *top)
{
	profile__free(top->shown);
	monitor__free(top->monitor);
	target__free(top->target);
	session__deinit(&top->session);
	target_options__deinit(&top->target_options);
	sampling__deinit(&top->monitor_options.sampler.sampling);
	target_probes__deinit(&top->probes);
	report_style__free_layout(&top->display.style);
	annotate_config__deinit(&top->display.annotate);
}

static struct error *run(struct invocation *call)
{
	SCOPED(top)
	struct top top = {
		.display = { .view.children = true,
			     .style.graph = GRAPH_STYLE_DEFAULT,
			     .live = true },
		.delay = 2,
		.rows = DEFAULT_TEXT_ROWS,
	};

	TRY(invocation__parse(call, &top));
	top.target_options.command = call->argv;
	TRY(start(&top, call->command_line));
	if (!HAVE_TUI || !top.interface.tui)
		return print_until_ended(&top);
	TRY(activity__start());

	struct error *error = browse_live(&top);

	activity__stop();
	return error;
}

const struct command top_command = {
	.name = "top",
	.usage = "[OPTIONS] [[--] COMMAND [ARGS...]]",
	.summary = "Show a live profile of a command, running processes or all CPUs",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
