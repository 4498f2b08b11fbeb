#include "ui/tui/scroll.h"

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
