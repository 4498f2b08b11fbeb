#include "ui/tui/actions.h"

#include "ui/tui/activity.h"
#include "ui/tui/code.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/flame.h"
#include "ui/tui/neighbours.h"
#include "ui/tui/pages.h"
#include "ui/tui/timeline.h"

static const struct function *selected_function(const struct screen *screen)
{
	return profile__function(screen->browser->profile, screen->function);
}

static bool has_function(const struct screen *screen)
{
	return screen->function != NO_HANDLE;
}

static bool has_stacks(const struct screen *screen)
{
	return browser__has_stacks(screen->browser);
}

static bool has_neighbours(const struct screen *screen)
{
	return has_function(screen) && has_stacks(screen);
}

static bool has_timeline(const struct screen *screen)
{
	return browser__has_timeline(screen->browser);
}

static bool has_events(const struct screen *screen)
{
	return screen->browser->profile->events.len > 1;
}

static bool can_zoom_dso(const struct screen *screen)
{
	return has_function(screen) || screen->row ||
	       zooms__find(&screen->browser->zooms, ZOOM_DSO);
}

static bool can_zoom_thread(const struct screen *screen)
{
	return screen->row || zooms__find(&screen->browser->zooms, ZOOM_THREAD);
}

static bool is_nested(const struct screen *screen)
{
	return screen__below(screen);
}

static bool is_live(const struct screen *screen)
{
	return screen->browser->options->live && !screen->browser->ended;
}

static void annotate(struct screen *screen)
{
	browser__report(screen->browser, code__open(screen->browser, screen->function));
}

static void show_flame(struct screen *screen)
{
	flame__open(screen->browser);
}

static void show_neighbours(struct screen *screen)
{
	neighbours__open(screen->browser, screen->function);
}

static void show_details(struct screen *screen)
{
	details__open(screen->browser, screen->function);
}

static void show_timeline(struct screen *screen)
{
	timeline__open(screen->browser);
}

static void show_gaps(struct screen *screen)
{
	gaps__open(screen->browser);
}

static void zoom_in(struct browser *browser, struct zoom zoom)
{
	zooms__push(&browser->zooms, zoom);
	browser__invalidate(browser);
}

static bool zoom_out(struct browser *browser, enum zoom_kind kind)
{
	if (!zooms__remove(&browser->zooms, kind))
		return false;
	browser__invalidate(browser);
	return true;
}

static void zoom_to_dso(struct browser *browser, const char *name)
{
	zoom_in(browser,
		(struct zoom){ ZOOM_DSO, mem__printf("dso %s", name), .text = mem__strdup(name) });
}

static void zoom_dso(struct screen *screen)
{
	struct browser *browser = screen->browser;
	uint32_t function = screen->function;

	if (zoom_out(browser, ZOOM_DSO))
		return;
	if (function == NO_HANDLE && screen->row && sort_order__has(&browser->view.order, KEY_DSO))
		function = profile__site(browser->profile, screen->row->site)->function;
	if (function == NO_HANDLE)
		browser__say(browser, "The row is not of one dso; s adds 'dso' to the sort keys");
	else
		zoom_to_dso(browser, profile__function(browser->profile, function)->dso_name);
}

static void zoom_kernel(struct screen *screen)
{
	if (!zoom_out(screen->browser, ZOOM_DSO))
		zoom_to_dso(screen->browser, "[kernel.kallsyms]");
}

/* The thread is as wide as the row's keys make it: one task, a process, or all of one name. */
static bool zoom_of_thread(const struct screen *screen, struct zoom *zoom)
{
	const struct browser *browser = screen->browser;

	if (!screen->row)
		return false;

	const struct task *task = &browser->profile->tasks.items[screen->row->tally.task];

	*zoom = (struct zoom){ .kind = ZOOM_THREAD };
	if (sort_order__has(&browser->view.order, KEY_THREAD)) {
		zoom->tid = task->tid;
		zoom->label = mem__printf("thread %s (%u)", task->comm, task->tid);
	} else if (sort_order__has(&browser->view.order, KEY_PROCESS)) {
		zoom->pid = task->pid;
		zoom->label = mem__printf("process %u", task->pid);
	} else if (sort_order__has(&browser->view.order, KEY_COMMAND)) {
		zoom->text = mem__strdup(task->comm);
		zoom->label = mem__printf("thread %s", task->comm);
	}
	return zoom->label;
}

static void zoom_thread(struct screen *screen)
{
	struct zoom zoom;

	if (zoom_out(screen->browser, ZOOM_THREAD))
		return;
	if (zoom_of_thread(screen, &zoom))
		zoom_in(screen->browser, zoom);
	else
		browser__say(screen->browser,
			     "The row is not of one thread; s adds 'comm' or 'tid' to the keys");
}

static void accept_name(struct screen *screen, const char *name)
{
	if (*name)
		zoom_in(screen->browser, (struct zoom){ ZOOM_NAME, mem__printf("name *%s*", name),
							.text = mem__strdup(name) });
	else
		zoom_out(screen->browser, ZOOM_NAME);
}

static void search(struct screen *screen)
{
	prompt__open(screen->browser, "Symbol to show", accept_name);
}

static void back_out(struct screen *screen)
{
	struct browser *browser = screen->browser;

	if (is_nested(screen))
		browser__close(browser);
	else if (browser->zooms.count)
		zoom_out(browser, browser->zooms.stack[browser->zooms.count - 1].kind);
	else
		browser__say(browser, "Nothing is zoomed; q quits");
}

static void step_event(struct browser *browser, size_t step)
{
	browser->view.event = (browser->view.event + step) % browser->profile->events.len;
	browser__invalidate(browser);
}

static void next_event(struct screen *screen)
{
	step_event(screen->browser, 1);
}

static void previous_event(struct screen *screen)
{
	step_event(screen->browser, screen->browser->profile->events.len - 1);
}

static void toggle_order(struct screen *screen)
{
	struct browser *browser = screen->browser;
	bool callees_first = browser__call_order(browser) == ORDER_CALLER;

	browser->style.graph.order = callees_first ? ORDER_CALLEE : ORDER_CALLER;
	browser->style.graph.order_chosen = true;
	browser__invalidate(browser);
	browser__say(browser, callees_first ? "Callee order: under a function is what calls it" :
					      "Caller order: under a function is what it calls");
}

static void toggle_inlines(struct screen *screen)
{
	struct browser *browser = screen->browser;

	activity__announce("Naming addresses");
	browser->view.inlines = !browser->view.inlines;
	browser__invalidate(browser);
	browser__say(browser, browser->view.inlines ? "Inlined functions are shown" :
						      "Inlined code counts as part of its caller");
}

static void toggle_relative(struct screen *screen)
{
	struct browser *browser = screen->browser;

	browser->view.relative = !browser->view.relative;
	browser__invalidate(browser);
	if (browser->view.relative)
		browser__say(browser, "Percentages are of what is zoomed");
	else if (zooms__find(&browser->zooms, ZOOM_TIME))
		browser__say(browser, "Percentages are of all samples in the range of time");
	else
		browser__say(browser, "Percentages are of all samples");
}

static void toggle_pause(struct screen *screen)
{
	screen->browser->paused = !screen->browser->paused;
}

static void reset(struct screen *screen)
{
	screen->browser->wants_reset = true;
}

void screen__offer_actions(struct screen *screen)
{
	const struct zooms *zooms = &screen->browser->zooms;
	struct menu *menu = menu__open(screen->browser);
	const struct function *function = has_function(screen) ? selected_function(screen) : NULL;
	const struct zoom *thread = zooms__find(zooms, ZOOM_THREAD);
	const struct zoom *dso = zooms__find(zooms, ZOOM_DSO);
	SCOPED(zoom) struct zoom zoom = { 0 };

	if (function)
		menu__add(menu, 'a', "Annotate", function->name);
	if (thread)
		menu__add(menu, 't', "Zoom out of", thread->label);
	else if (zoom_of_thread(screen, &zoom))
		menu__add(menu, 't', "Zoom into", zoom.label);
	if (dso)
		menu__add(menu, 'd', "Zoom out of", dso->label);
	else if (function)
		menu__add(menu, 'd', "Zoom into dso", function->dso_name);
	if (has_stacks(screen))
		menu__add(menu, '+', "Expand or collapse", "one level");
	if (function && has_stacks(screen))
		menu__add(menu, 'c', "Callers and callees of", function->name);
	if (function)
		menu__add(menu, 'V', "Full name of", function->name);
	menu__add(menu, 'g', "Flame graph", "");
}

const struct key_binding common_bindings[] = {
	{ { 'f', 'p' }, "pause", "pause or resume the display", toggle_pause, is_live },
	{ { 'a' },
	  "annotate",
	  "show the function's instructions and source",
	  annotate,
	  has_function },
	{ { 'g' }, "flame", "show the flame graph", show_flame, NULL },
	{ { 'c' },
	  "callers",
	  "show callers and callees side by side",
	  show_neighbours,
	  has_neighbours },
	{ { '/' }, "search", "show only the functions whose names hold a text", search, NULL },
	{ { KEY_TAB }, "event", "go to the next event", next_event, has_events },
	{ { KEY_BACKTAB }, NULL, "go to the previous event", previous_event, has_events },
	{ { 'q' }, "back", "leave this screen; Ctrl-C leaves them all", screen__close, is_nested },
	{ { 'q' }, "quit", "leave the browser", screen__close, NULL },
	{ { 'd' }, "dso", "zoom into the dso, or out of it", zoom_dso, can_zoom_dso },
	{ { 't' }, "thread", "zoom into the thread, or out of it", zoom_thread, can_zoom_thread },
	{ { 'k' }, NULL, "zoom into the kernel, or out of it", zoom_kernel, NULL },
	{ { 'T' }, "time", "zoom into a range of the timeline", show_timeline, has_timeline },
	{ { 'o' }, "order", "switch between caller and callee order", toggle_order, has_stacks },
	{ { 'I' }, "inlines", "show or hide inlined functions", toggle_inlines, NULL },
	{ { 'F' },
	  NULL,
	  "percentages of all samples, or of what is zoomed",
	  toggle_relative,
	  NULL },
	{ { 'V' }, NULL, "show the function's full name and its file", show_details, has_function },
	{ { 'u' }, "unresolved", "show what is unresolved, and why", show_gaps, NULL },
	{ { 'z' }, NULL, "start the counts again", reset, is_live },
	{ { KEY_ESCAPE }, NULL, "go back, or undo the last zoom", back_out, NULL },
	{ { '?', 'h', KEY_F1 }, NULL, "show this help", help__open, NULL },
	{ .run = NULL },
};
