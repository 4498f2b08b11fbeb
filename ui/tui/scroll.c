#include "ui/tui/scroll.h"

void scroll__fit(struct scroll *scroll, struct area area)
{
	size_t page = MAX(area.height, 1);

	scroll->area = area;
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

void scroll__roll(struct scroll *scroll, int lines)
{
	scroll->selected = MAX((ssize_t)scroll->selected + lines, 0);
	scroll->top = MAX((ssize_t)scroll->top + lines, 0);
}

size_t scroll__line_at(const struct scroll *scroll, struct position spot)
{
	size_t line = scroll->top + spot.y - scroll->area.y;

	return area__holds(scroll->area, spot) && line < scroll->count ? line : SIZE_MAX;
}
