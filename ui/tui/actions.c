#include "ui/tui/actions.h"
#include "ui/tui/printing.h"
#include "ui/tui/terminal.h"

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
	for (uint32_t event = 0; event < screen->browser->profile->events.len; event++)
		if (event != screen->browser->view.event &&
		    browser__offers_event(screen->browser, event))
			return true;
	return false;
}

static bool has_headers(const struct screen *screen)
{
	return screen->browser->options->reader_count;
}

static bool can_find(const struct screen *screen)
{
	return screen->browser->search.text && screen->type->find;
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

static void show_headers(struct screen *screen)
{
	headers__open(screen->browser);
}

static void show_gaps(struct screen *screen)
{
	gaps__open(screen->browser);
}

static void zoom_to_dso(struct browser *browser, const char *name)
{
	browser__zoom_in(browser, (struct zoom){ ZOOM_DSO, mem__printf("dso %s", name),
						 .text = mem__strdup(name) });
}

static void zoom_dso(struct screen *screen)
{
	struct browser *browser = screen->browser;
	uint32_t function = screen->function;

	if (browser__zoom_out(browser, ZOOM_DSO))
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
	if (!browser__zoom_out(screen->browser, ZOOM_DSO))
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

	if (browser__zoom_out(screen->browser, ZOOM_THREAD))
		return;
	if (zoom_of_thread(screen, &zoom))
		browser__zoom_in(screen->browser, zoom);
	else
		browser__say(screen->browser,
			     "The row is not of one thread; s adds 'comm' or 'tid' to the keys");
}

static void focus_or_fold(struct screen *screen, enum zoom_kind kind, bool of_dso)
{
	const struct function *function = selected_function(screen);
	const char *name = of_dso ? function->dso_name : function->name;

	browser__zoom_in(screen->browser,
			 (struct zoom){
				 kind,
				 mem__printf("%s %s", kind == ZOOM_FOCUS ? "focus" : "fold", name),
				 mem__strdup(name), .of_dso = of_dso });
}

static void focus_function(struct screen *screen)
{
	focus_or_fold(screen, ZOOM_FOCUS, false);
}

static void focus_dso(struct screen *screen)
{
	focus_or_fold(screen, ZOOM_FOCUS, true);
}

static void fold_function(struct screen *screen)
{
	focus_or_fold(screen, ZOOM_FOLD, false);
}

static void fold_dso(struct screen *screen)
{
	focus_or_fold(screen, ZOOM_FOLD, true);
}

static void toggle_zoom(struct browser *browser, enum zoom_kind kind, const char *label)
{
	if (!browser__zoom_out(browser, kind))
		browser__zoom_in(browser, (struct zoom){ kind, .label = mem__strdup(label) });
}

static void toggle_own_code(struct screen *screen)
{
	if (dsos__config(screen->browser->profile->dsos)->own_code)
		browser__say(screen->browser,
			     "--own-code has left out the rest; start without it to switch");
	else
		toggle_zoom(screen->browser, ZOOM_OWN_CODE, "own code");
}

static void toggle_recursion(struct screen *screen)
{
	toggle_zoom(screen->browser, ZOOM_RECURSION, "no recursion");
}

static void toggle_start_up(struct screen *screen)
{
	struct browser *browser = screen->browser;

	browser->shows_start_up = !browser->shows_start_up;
	browser__invalidate(browser);
	browser__say(browser, "Start-up frames are %s",
		     browser->shows_start_up ? "shown" : "left out");
}

static void toggle_mouse(struct screen *screen)
{
	browser__say(screen->browser, terminal__toggle_mouse() ? "The mouse works the browser" :
								 "The mouse selects text");
}

static void accept_search(struct screen *screen, const char *text)
{
	browser__search(screen->browser, text, false);
}

static void search(struct screen *screen)
{
	prompt__open(screen->browser, "Function, binary or file to highlight", accept_search);
}

static void find_next(struct screen *screen)
{
	screen->type->find(screen, 1);
}

static void find_previous(struct screen *screen)
{
	screen->type->find(screen, -1);
}

static void back_out(struct screen *screen)
{
	struct browser *browser = screen->browser;

	if (is_nested(screen))
		browser__close(browser);
	else if (browser->search.text && !zooms__find(&browser->zooms, ZOOM_NAME))
		browser__search(browser, "", false);
	else if (browser->zooms.stack.len)
		browser__zoom_out(browser, vec__last(&browser->zooms.stack)->kind);
	else
		browser__say(browser, "Nothing is zoomed; q quits");
}

static void step_event(struct browser *browser, size_t step)
{
	do
		browser->view.event = (browser->view.event + step) % browser->profile->events.len;
	while (!browser__offers_event(browser, browser->view.event));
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

bool screen__can_have_children(const struct screen *screen)
{
	return browser__has_stacks(screen->browser) && !screen->browser->style.hierarchy;
}

void screen__toggle_children(struct screen *screen)
{
	screen->browser->view.children = !screen->browser->view.children;
	screen->scroll->selected = 0;
	browser__invalidate(screen->browser);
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
	if (screen->folding_bindings)
		menu__add(menu, '+', "Expand or collapse", "one level");
	if (function && has_stacks(screen)) {
		menu__add(menu, 'c', "Callers and callees of", function->name);
		menu__add(menu, '>', "Focus on", function->name);
		menu__add(menu, 'x', "Fold", function->name);
		menu__add(menu, 'D', "Focus on dso", function->dso_name);
		menu__add(menu, 'X', "Fold dso", function->dso_name);
	}
	if (function)
		menu__add(menu, 'V', "Full name of", function->name);
	menu__add(menu, 'g', "Flame graph", "");
}

const struct key_binding common_bindings[] = {
	{ { 'n' }, "next", "go to the next match", find_next, can_find },
	{ { 'N' }, NULL, "go to the previous match", find_previous, can_find },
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
	{ { 'T' },
	  "timeline",
	  "show each thread's time; choose a lane or a range",
	  show_timeline,
	  has_timeline },
	{ { '/' }, "search", "highlight functions by a pattern, and add them up", search, NULL },
	{ { KEY_TAB }, "event", "go to the next event", next_event, has_events },
	{ { KEY_BACKTAB }, NULL, "go to the previous event", previous_event, has_events },
	{ { 'q' }, "back", "leave this screen; Ctrl-C leaves them all", screen__close, is_nested },
	{ { 'q' }, "quit", "leave the browser", screen__close, NULL },
	{ { 'd' }, "dso", "zoom into the dso, or out of it", zoom_dso, can_zoom_dso },
	{ { 't' }, "thread", "zoom into the thread, or out of it", zoom_thread, can_zoom_thread },
	{ { 'k' }, NULL, "zoom into the kernel, or out of it", zoom_kernel, NULL },
	{ { 'O' },
	  "own code",
	  "count other code as part of your own that called it",
	  toggle_own_code,
	  has_stacks },
	{ { '>' }, "focus", "start the stacks at the function", focus_function, has_neighbours },
	{ { 'D' }, NULL, "start the stacks where they enter its dso", focus_dso, has_neighbours },
	{ { 'x' },
	  "fold",
	  "count the function as part of its callers",
	  fold_function,
	  has_neighbours },
	{ { 'X' }, NULL, "count its dso as part of the callers", fold_dso, has_neighbours },
	{ { 'R' }, NULL, "collapse recursion, or show it", toggle_recursion, has_stacks },
	{ { 'U' },
	  NULL,
	  "show or hide start-up frames such as _start",
	  toggle_start_up,
	  has_stacks },
	{ { 'o' }, "order", "switch between caller and callee order", toggle_order, has_stacks },
	{ { 'I' }, "inlines", "show or hide inlined functions", toggle_inlines, NULL },
	{ { 'F' },
	  NULL,
	  "percentages of all samples, or of what is zoomed",
	  toggle_relative,
	  NULL },
	{ { 'V' }, NULL, "show the function's full name and its file", show_details, has_function },
	{ { 'u' }, "unresolved", "show what is unresolved, and why", show_gaps, NULL },
	{ { 'i' }, NULL, "show the recording's header", show_headers, has_headers },
	{ { 'P' }, NULL, "print all of this screen to perf.hist.N", screen__print, NULL },
	{ { 'M' }, NULL, "give the mouse back to the terminal, or take it", toggle_mouse, NULL },
	{ { 'z' }, NULL, "start the counts again", reset, is_live },
	{ { KEY_ESCAPE }, NULL, "go back, or undo the last zoom", back_out, NULL },
	{ { '?', 'h', KEY_F1 }, NULL, "show this help", help__open, NULL },
	{ .run = NULL },
};
