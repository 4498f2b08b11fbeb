/* The stack of screens, the table that they share, and the way from a key to its action. */
#include "ui/tui/activity.h"
#include "ui/tui/screen.h"
#include "ui/tui/terminal.h"
#include "util/base/lock.h"
#include "util/base/text.h"
#include "util/profile/gaps.h"
#include "util/profile/timeless.h"

/* A table of fewer tallies is built before a word about it could be read. */
enum { MANY_TALLIES = 100000 };

void *browser__open(struct browser *browser, const struct screen_type *type, size_t size)
{
	struct screen *screen = mem__zalloc(1, size);

	*screen = (struct screen){ .type = type, .browser = browser, .function = NO_HANDLE };
	vec__push(&browser->screens, screen);
	return screen;
}

void browser__close(struct browser *browser)
{
	struct screen *screen = browser->screens.items[--browser->screens.len];

	if (screen->type->deinit)
		screen->type->deinit(screen);
	free(screen);
}

void screen__close(struct screen *screen)
{
	browser__close(screen->browser);
}

struct screen *screen__below(const struct screen *screen)
{
	struct screen *below = NULL;

	for (struct screen **each = screen->browser->screens.items; *each != screen; each++)
		below = *each;
	return below;
}

void browser__say(struct browser *browser, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	AUTO_FREE char *message = mem__vprintf(format, args);

	va_end(args);
	strbuf__clear(&browser->message);
	text__escape(&browser->message, message);
	browser->needs_drawing = true;
}

void browser__report(struct browser *browser, struct error *error)
{
	if (error && (int)strlen(error__message(error)) >= terminal__width())
		notice__open(browser, error__message(error));
	else if (error)
		browser__say(browser, "%s", error__message(error));
	error__free(error);
}

void browser__invalidate(struct browser *browser)
{
	table__free(TAKE(browser->table));
	vec__free(&browser->timeline);
	browser->needs_drawing = true;
}

bool browser__has_stacks(const struct browser *browser)
{
	const struct profile *profile = browser->profile;

	return browser->view.event < profile->events.len &&
	       profile->events.items[browser->view.event].has_stacks;
}

enum call_order browser__call_order(const struct browser *browser)
{
	if (browser->style.graph.order_chosen)
		return browser->style.graph.order;
	return browser->view.children && !browser->style.hierarchy ? ORDER_CALLER : ORDER_CALLEE;
}

static const struct tallies *tallies_for(struct browser *browser, const struct filter *filter)
{
	if (!(browser->profile->detail & PROFILE_TIMES))
		return NULL;
	if (!browser->timeless.len || browser->timeless_start != filter->start_time ||
	    browser->timeless_end != filter->end_time) {
		vec__free(&browser->timeless);
		browser->timeless = profile__timeless_tallies(browser->profile, filter);
		browser->timeless_start = filter->start_time;
		browser->timeless_end = filter->end_time;
	}
	return &browser->timeless;
}

static void build_table(struct browser *browser)
{
	if (browser->table)
		return;

	struct view view = view__of_event(browser->view, browser->profile, browser->view.event);

	if (browser->profile->tallies.len > MANY_TALLIES && !browser->options->live)
		activity__announce("Adding up");
	view.filter = zooms__filter(&browser->zooms, browser->view.filter);
	view.tallies = tallies_for(browser, view.filter);
	view.children &= !browser->style.hierarchy;
	browser->table = table__new(browser->profile, &view);
	browser->generation++;
}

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

struct browser *browser__new(struct profile *profile, const struct browser_options *options)
{
	struct browser *browser = NEW(struct browser);

	browser->profile = profile;
	browser->options = options;
	browser->view = options->view;
	browser->style = options->style;
	browser->needs_drawing = true;
	while (!options->live && browser->view.event + 1 < profile->events.len &&
	       !profile->events.items[browser->view.event].total.samples)
		browser->view.event++;
	activity__end_reading();
	activity__announce("Naming addresses");
	mention_largest_gap(browser);
	rows__open(browser);
	return browser;
}

struct error *browser__start_with(struct browser *browser, uint32_t function)
{
	strbuf__clear(&browser->message);
	build_table(browser);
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
	vec__free(&browser->screens);
	vec__free(&browser->timeless);
	strbuf__deinit(&browser->message);
	free(browser);
}

void browser__show(struct browser *browser, struct profile *profile)
{
	browser__invalidate(browser);
	vec__free(&browser->timeless);
	browser->profile = profile;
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

struct function_mark function_mark__of(const struct profile *profile, uint32_t handle)
{
	const struct function *function = profile__function(profile, handle);
	const char *name = function->mangled ?: function->name;
	uint64_t hash = hash__mix(hash__bytes(name, strlen(name)), function->inlined);

	hash = hash__mix(hash, hash__bytes(function->dso_name, strlen(function->dso_name)));
	return (struct function_mark){ hash__mix(hash,
						 function->symbol ? function->symbol->start : 0) };
}

uint32_t function_mark__find(struct function_mark mark, const struct profile *profile)
{
	for (uint32_t function = 0; function < profile->names->functions.len; function++)
		if (function_mark__of(profile, function).hash == mark.hash)
			return function;
	return NO_HANDLE;
}

void screen__binding_tables(const struct screen *screen,
			    const struct binding *tables[MOST_BINDING_TABLES])
{
	*tables++ = screen->type->bindings;
	if (screen->outline)
		*tables++ = outline_bindings;
	if (!screen->type->modal)
		*tables++ = common_bindings;
	if (screen->scroll)
		*tables++ = scroll_bindings;
	*tables = NULL;
}

const struct binding *screen__binding_of(const struct screen *screen, int key)
{
	const struct binding *tables[MOST_BINDING_TABLES];

	screen__binding_tables(screen, tables);
	for (const struct binding **table = tables; *table; table++)
		for (const struct binding *binding = *table; binding->run; binding++)
			array__for_each(bound, binding->keys)
				if (*bound == key &&
				    (!binding->applies || binding->applies(screen)))
					return binding;
	return NULL;
}

void screen__press(struct screen *screen, int key)
{
	if (screen->type->take_key && screen->type->take_key(screen, key))
		return;

	const struct binding *binding = screen__binding_of(screen, key);

	if (binding)
		binding->run(screen);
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

	build_table(browser);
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

bool browser__step(struct browser *browser, int fd, int timeout_ms)
{
	if (browser->needs_drawing)
		draw(browser);

	int key = next_key(fd, timeout_ms);

	browser->needs_drawing = key || terminal__needs_drawing();
	if (key == KEY_CONTROL('C'))
		return false;
	if (key) {
		strbuf__clear(&browser->message);
		screen__press(*vec__last(&browser->screens), key);
	}
	return browser->screens.len;
}
