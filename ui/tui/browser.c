#include "ui/tui/browser.h"
#include "ui/tui/comparison.h"
#include "ui/tui/strip.h"
#include "ui/tui/timeline.h"

#include "ui/tui/actions.h"
#include "ui/tui/activity.h"
#include "ui/tui/chrome.h"
#include "ui/tui/code.h"
#include "ui/tui/pages.h"
#include "ui/tui/rows.h"
#include "ui/tui/terminal.h"
#include "util/base/lock.h"
#include "util/profile/gaps.h"

static void mention_largest_gap(struct browser *browser)
{
	SCOPED(gaps)
	struct gaps gaps = profile__event_gaps(browser->profile, browser->view.event,
					       view__naming_detail(&browser->view));

	vec__for_each(gap, &gaps) {
		if (gap->notable) {
			browser__say(browser, "%.1f%% of samples %.*s (u: why)", gap->percent,
				     (int)strcspn(gap->text, ":"), gap->text);
			return;
		}
	}
}

static void choose_first_event(struct browser *browser)
{
	const struct profile *profile = browser->profile;

	for (uint32_t event = browser->view.event; event < profile->events.len; event++) {
		if (browser__offers_event(browser, event) &&
		    (browser->options->live || profile->events.items[event].total.samples)) {
			browser->first_event = browser->view.event = event;
			return;
		}
	}
}

struct browser *browser__new(struct profile *profile, const struct browser_options *options)
{
	struct browser *browser = NEW(struct browser);

	browser->profile = profile;
	browser->options = options;
	browser->view = options->view;
	browser->style = options->style;
	browser->common_bindings = common_bindings;
	browser->needs_drawing = true;
	choose_first_event(browser);
	activity__end_reading();
	activity__announce("Naming addresses");
	mention_largest_gap(browser);
	if (options->compared)
		comparison__open(browser);
	else
		rows__open(browser);
	return browser;
}

struct error *browser__start_with(struct browser *browser, uint32_t function)
{
	strbuf__clear(&browser->message);
	browser__build_table(browser);
	if (browser->options->no_rows) {
		browser__close(browser);
		return code__open(browser, function);
	}
	browser__report(browser, code__open(browser, function));
	return NULL;
}

void browser__free(struct browser *browser)
{
	if (!browser)
		return;
	while (browser->screens.len)
		browser__close(browser);
	browser__invalidate(browser);
	zooms__deinit(&browser->zooms);
	name_search__deinit(&browser->search);
	vec__free(&browser->buttons);
	vec__free(&browser->screens);
	vec__free(&browser->range_tallies);
	strbuf__deinit(&browser->message);
	free(browser);
}

void browser__show(struct browser *browser, struct profile *profile)
{
	browser__invalidate(browser);
	browser->summed_range = (struct time_extent){ 0 };
	vec__free(&browser->search.found);
	browser->profile = profile;
}

void browser__show_part(struct browser *browser, double share_read)
{
	browser__show(browser, browser->profile);
	browser->is_partial = true;
	browser->share_read = share_read;
}

void browser__show_whole(struct browser *browser)
{
	browser__show(browser, browser->profile);
	profile__forget_names(browser->profile);
	browser->is_partial = false;
	if (browser->view.event == browser->first_event) {
		browser->view.event = browser->options->view.event;
		choose_first_event(browser);
	}
	strbuf__clear(&browser->message);
	mention_largest_gap(browser);
}

void browser__forget_dsos(struct browser *browser)
{
	size_t kept = 0;

	while (kept < browser->screens.len && !browser->screens.items[kept]->type->needs_dsos)
		kept++;
	browser__say(browser, "Many forks and mappings: the counts start again%s",
		     kept < browser->screens.len ? ", and the annotation closes" : "");
	while (browser->screens.len > kept)
		browser__close(browser);
}

void browser__end_updates(struct browser *browser)
{
	browser->ended = true;
	browser__say(browser, "The target has ended; these are its last samples");
}

bool browser__is_paused(const struct browser *browser)
{
	return browser->paused;
}

bool browser__take_reset(struct browser *browser)
{
	bool wanted = browser->wants_reset;

	browser->wants_reset = false;
	return wanted;
}

static void mention_new_warning(struct browser *browser)
{
	SCOPED(words) struct words warnings = { 0 };

	activity__warnings(&warnings);
	if (warnings.len > browser->warnings_shown)
		browser__say(browser, "%s", *vec__last(&warnings));
	browser->warnings_shown = warnings.len;
}

static void draw(struct browser *browser)
{
	struct screen **top = vec__last(&browser->screens), **lowest = top;

	browser__build_table(browser);
	while ((*lowest)->type->overlay)
		lowest--;
	for (struct screen **each = lowest; each <= top; each++) {
		if ((*each)->generation != browser->generation && (*each)->type->refresh)
			(*each)->type->refresh(*each);
		(*each)->generation = browser->generation;
	}
	mention_new_warning(browser);

	HOLD(activity__screen_lock());

	terminal__clear();

	struct area area = browser__draw_top(browser);

	for (struct screen **each = lowest; each <= top; each++)
		(*each)->type->draw(*each, area);
	browser__draw_bottom(browser, *top);
	terminal__flush(true);
	browser->needs_drawing = false;
}

static int next_key(int fd, int timeout_ms)
{
	HOLD(activity__screen_lock());

	return terminal__wait(fd, timeout_ms);
}

static void point(struct browser *browser, int key, struct position spot)
{
	struct screen *screen = *vec__last(&browser->screens);
	int button = key == KEY_CLICK ? browser__button_at(browser, spot) : KEY_NONE;
	enum strip_answer answer = screen->type->modal ?
					   STRIP_UNTOUCHED :
					   browser__point_at_strip(browser, key, spot);

	if (button)
		screen__press(screen, button);
	else if (answer == STRIP_CLICKED)
		timeline__open(browser);
	else if (answer == STRIP_UNTOUCHED)
		screen__point(screen, key, spot);
}

bool browser__step(struct browser *browser, int fd, int timeout_ms)
{
	if (browser->needs_drawing)
		draw(browser);

	int key = next_key(fd, timeout_ms);

	browser->needs_drawing = key || terminal__needs_drawing();
	if (key == KEY_CONTROL('C'))
		return false;
	if (key && key != KEY_RELEASE)
		strbuf__clear(&browser->message);
	if (key == KEY_ESCAPE && browser__escape_stops_reading(browser))
		browser->wants_no_more = true;
	else if (key_is_mouse(key))
		point(browser, key, terminal__mouse());
	else if (key)
		screen__press(*vec__last(&browser->screens), key);
	return browser->screens.len;
}

enum browser_outcome browser__catch_up(struct browser *browser)
{
	bool is_held = false;

	do {
		if (!browser__step(browser, -1, is_held ? -1 : 0))
			return BROWSER_LEFT;
		is_held = (*vec__last(&browser->screens))->type->modal;
	} while (is_held || browser->needs_drawing);
	return browser->wants_no_more ? BROWSER_HAS_ENOUGH : BROWSER_WANTS_MORE;
}
