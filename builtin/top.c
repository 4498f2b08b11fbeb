/* profiler top: where the time is going now. */
#include <math.h>

#include "builtin/annotate-options.h"
#include "builtin/interface.h"
#include "builtin/sampling-options.h"
#include "builtin/target-options.h"
#include "ui/stdio/console.h"
#include "ui/tui/activity.h"
#include "util/base/clock.h"
#include "util/profile/monitor.h"

enum {
	DEFAULT_TEXT_ROWS = 20,
	LONGEST_WAIT_MS = 100, /* the target's signals do not wake the browser */
};

#define HALF_LIFE_SECONDS 10.0
#define SHORTEST_DELAY_SECONDS 0.05
#define LONGEST_DELAY_SECONDS 86400.0
#define FIRST_DELAY (300 * NSEC_PER_MSEC)
/* A pause holds back the renewal that bounds memory, but only for so long. */
#define MOST_WEAR 5.0

struct top {
	struct session session; /* only for its options */
	struct target_options target_options;
	struct monitor_options monitor_options;
	struct browser_options display;
	struct interface interface;
	double delay;
	unsigned int rows;
	bool zero;

	struct target *target;
	struct monitor *monitor;
	struct profile *shown;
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
	  ARG(display.view.order, option__sort_order) },
	{ 0, "children", NULL, "with -g, add what a function calls to its share (default)",
	  ARG(display.view.children) },
	{ 'n', "show-nr-samples", NULL, "add a column of sample counts",
	  ARG(display.style.show_samples) },
	{ 0, "percent-limit", "PERCENT", "leave out lighter rows",
	  ARG(display.style.percent_limit) },
	{ 'E', "entries", "N", "with --stdio, print N rows (default: 20)", ARG(rows) },
	{ 0, "comms", "LIST", "only these commands", ARG(session.filter.comms) },
	{ 0, "dsos", "LIST", "only these binaries", ARG(session.filter.dsos) },
	{ 0, "symbols", "LIST", "only these functions", ARG(session.filter.symbols) },
	{ .help = "", .group = interface_options, ARG(interface, NULL) },
	{ .help = "What to profile", .group = target_options, ARG(target_options, NULL) },
	{ .help = "What to sample",
	  .group = sampling_options,
	  ARG(monitor_options.sampler.sampling, NULL) },
	{ .help = "Names and source lines", .group = naming_options, ARG(session, NULL) },
	{ .help = "Annotating", .group = annotate_options, ARG(display.annotate, NULL) },
	{ 0 },
};

static uint64_t next_update(const struct top *top)
{
	return clock__now() + (uint64_t)(top->delay * NSEC_PER_SEC);
}

static struct profile *take_profile(struct top *top, bool forget)
{
	return monitor__take(top->monitor,
			     forget || top->zero ? 0 : exp2(-top->delay / HALF_LIFE_SECONDS));
}

/* Once @browser (or NULL) has let go of the old profile, a JIT's symbols can be read afresh. */
static void replace_shown(struct top *top, struct browser *browser)
{
	struct profile *next = take_profile(top, false);

	if (browser)
		browser__show(browser, next);
	profile__free(top->shown);
	top->shown = next;
	dsos__forget_stale_jits(top->shown->dsos);
}

static struct error *print_update(struct top *top)
{
	replace_shown(top, NULL);
	if (console__is_terminal())
		fputs("\033[H\033[2J", stdout);
	report__print_preamble(top->shown, &top->display.style);
	for (uint32_t event = 0; event < top->shown->events.len; event++) {
		struct view view = view__of_event(top->display.view, top->shown, event);
		AUTO(table) struct table *table = table__new(top->shown, &view);

		table->ranking.len = MIN(table->ranking.len, top->rows);
		report__print(table, &top->display.style);
	}
	return console__finish();
}

static struct error *print_until_ended(struct top *top)
{
	uint64_t deadline = next_update(top);

	top->display.style.graph.layout = LAYOUT_NONE;
	while (target__wait(top->target, monitor__fd(top->monitor), deadline) == TARGET_RUNNING) {
		monitor__gather(top->monitor);
		if (clock__now() < deadline)
			continue;
		TRY(print_update(top));
		if (monitor__wear(top->monitor) >= 1)
			TRY(monitor__renew(top->monitor));
		deadline = next_update(top);
	}
	monitor__stop(top->monitor);
	return print_update(top);
}

static struct error *update_browser(struct top *top, struct browser *browser, bool forget)
{
	double wear = monitor__wear(top->monitor);

	if (browser__is_paused(browser) && !forget && wear < MOST_WEAR) {
		profile__free(take_profile(top, false));
		return NULL;
	}
	if (forget)
		profile__free(take_profile(top, true));
	if (wear >= 1) {
		browser__forget_dsos(browser);
		TRY(monitor__renew(top->monitor));
	}
	replace_shown(top, browser);
	return NULL;
}

/* After the target has ended, its last profile stays until the user leaves. */
static struct error *browse_live(struct top *top)
{
	replace_shown(top, NULL);

	AUTO(browser) struct browser *browser = browser__new(top->shown, &top->display);
	uint64_t deadline = MIN(clock__now() + FIRST_DELAY, next_update(top));
	enum target_state state;

	while ((state = target__wait(top->target, -1, 0)) == TARGET_RUNNING) {
		uint64_t wait_ns = deadline - MIN(deadline, clock__now());

		if (!browser__step(browser, monitor__fd(top->monitor),
				   (int)MIN(wait_ns / NSEC_PER_MSEC + 1, LONGEST_WAIT_MS)))
			return NULL;
		monitor__gather(top->monitor);

		bool forget = browser__take_reset(browser);

		if (forget || clock__now() >= deadline) {
			TRY(update_browser(top, browser, forget));
			deadline = next_update(top);
		}
	}
	if (state == TARGET_INTERRUPTED)
		return NULL;
	monitor__stop(top->monitor);
	replace_shown(top, browser);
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

	TRY(session__complete_view(session, &top->display.view, "dso,symbol"));
	TRY(interface__choose(&top->interface, session));
	monitor->sampler.command_line = command_line;
	monitor->sampler.symbols = session->symbol_config;
	monitor->srclines = session->srcline_config;
	monitor->detail = PROFILE_STACKS | sort_order__detail(&top->display.view.order);
	monitor->sampler.sampling.sample_cpu = monitor->detail & PROFILE_CPUS;
	if (top->interface.tui)
		top->target_options.command_streams = STREAMS_OFF_TERMINAL;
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
	if (!top.interface.tui)
		return print_until_ended(&top);
	TRY(activity__start());

	struct error *error = browse_live(&top);

	activity__stop();
	return error;
}

const struct command top_command = {
	.name = "top",
	.usage = "[OPTIONS] [[--] COMMAND [ARGS...]]",
	.summary = "Watch where the time is going, live",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
