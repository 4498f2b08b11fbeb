#include "ui/tui/screen.h"

enum { WHEEL_LINES = 3 };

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

static void up(struct screen *screen)
{
	screen->scroll->selected -= !!screen->scroll->selected;
}

static void down(struct screen *screen)
{
	screen->scroll->selected++;
}

static void page_up(struct screen *screen)
{
	scroll__roll(screen->scroll, -screen->scroll->page);
}

static void page_down(struct screen *screen)
{
	scroll__roll(screen->scroll, screen->scroll->page);
}

static void first(struct screen *screen)
{
	screen->scroll->selected = 0;
}

static void last(struct screen *screen)
{
	screen->scroll->selected = screen->scroll->count;
}

static const struct key_binding scroll_bindings[] = {
	{ { KEY_UP }, .help = "move up", .run = up },
	{ { KEY_DOWN }, .help = "move down", .run = down },
	{ { KEY_PAGE_UP }, .help = "move up a page", .run = page_up },
	{ { KEY_PAGE_DOWN, ' ' }, .help = "move down a page", .run = page_down },
	{ { KEY_HOME }, .help = "go to the top", .run = first },
	{ { KEY_END }, .help = "go to the bottom", .run = last },
	{ .run = NULL },
};

void screen__binding_tables(const struct screen *screen,
			    const struct key_binding *tables[MOST_BINDING_TABLES])
{
	*tables++ = screen->type->bindings;
	if (screen->folding_bindings)
		*tables++ = screen->folding_bindings;
	if (!screen->type->modal)
		*tables++ = screen->browser->common_bindings;
	if (screen->scroll)
		*tables++ = scroll_bindings;
	*tables = NULL;
}

const struct key_binding *screen__binding_of(const struct screen *screen, int key)
{
	const struct key_binding *tables[MOST_BINDING_TABLES];

	screen__binding_tables(screen, tables);
	for (const struct key_binding **table = tables; *table; table++)
		for (const struct key_binding *binding = *table; binding->run; binding++)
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

	const struct key_binding *binding = screen__binding_of(screen, key);

	if (binding)
		binding->run(screen);
}

void screen__point(struct screen *screen, int key, struct position spot)
{
	struct scroll *scroll = screen->scroll;

	if ((screen->type->point && screen->type->point(screen, key, spot)) || !scroll)
		return;

	size_t line = key == KEY_CLICK ? scroll__line_at(scroll, spot) : SIZE_MAX;

	if (key == KEY_WHEEL_UP || key == KEY_WHEEL_DOWN)
		scroll__roll(scroll, key == KEY_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES);
	else if (line == scroll->selected && screen->type->click_key)
		screen__press(screen, screen->type->click_key);
	else if (line != SIZE_MAX)
		scroll->selected = line;
}

bool screen__seek(struct screen *screen, int step,
		  bool (*matches)(const struct screen *screen, size_t line))
{
	size_t count = screen->scroll->count, line = screen->scroll->selected;

	for (size_t tried = 0; tried < count; tried++) {
		line = (line + count + step) % count;
		if (matches(screen, line)) {
			scroll__jump(screen->scroll, line);
			return true;
		}
	}
	return false;
}
