/* Moving through a list. */
#include "ui/tui/screen.h"

void scroll__settle(struct scroll *scroll, int height)
{
	size_t page = MAX(height, 1);

	scroll->selected = MIN(scroll->selected, scroll->count - !!scroll->count);
	if (!scroll->page) /* it was never drawn */
		scroll->top = scroll->selected - MIN(scroll->selected, page / 2);
	scroll->page = (int)page;
	scroll->top = MIN(scroll->top, scroll->selected);
	if (scroll->selected >= scroll->top + page)
		scroll->top = scroll->selected + 1 - page;
	scroll->top = MIN(scroll->top, scroll->count - MIN(scroll->count, page));
}

void scroll__jump(struct scroll *scroll, size_t line)
{
	scroll->selected = line;
	if (line < scroll->top || line >= scroll->top + scroll->page)
		scroll->top = line - MIN(line, (size_t)scroll->page / 2);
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
	struct scroll *scroll = screen->scroll;

	scroll->selected -= MIN(scroll->selected, (size_t)scroll->page);
	scroll->top -= MIN(scroll->top, (size_t)scroll->page);
}

static void page_down(struct screen *screen)
{
	screen->scroll->selected += screen->scroll->page;
	screen->scroll->top += screen->scroll->page;
}

static void first(struct screen *screen)
{
	screen->scroll->selected = 0;
}

static void last(struct screen *screen)
{
	screen->scroll->selected = screen->scroll->count;
}

const struct binding scroll_bindings[] = {
	{ { KEY_UP }, .help = "move up", .run = up },
	{ { KEY_DOWN }, .help = "move down", .run = down },
	{ { KEY_PAGE_UP }, .help = "move up a page", .run = page_up },
	{ { KEY_PAGE_DOWN, ' ' }, .help = "move down a page", .run = page_down },
	{ { KEY_HOME }, .help = "go to the top", .run = first },
	{ { KEY_END }, .help = "go to the bottom", .run = last },
	{ .run = NULL },
};
