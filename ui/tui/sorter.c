#include "ui/tui/sorter.h"

enum { SORTER_WIDTH = 36 };

struct sorter {
	struct screen screen;
	struct scroll scroll;
	struct sort_order offered;
};

static void sorter__draw(struct screen *screen, struct area area)
{
	struct sorter *sorter = (struct sorter *)screen;
	const struct sort_order *order = &screen->browser->view.order;

	area = paint__centred_box(area, SORTER_WIDTH, sorter->offered.count, "Sort keys");
	scroll__fit(&sorter->scroll, area);
	for (size_t i = sorter->scroll.top; i < sorter->offered.count; i++) {
		const struct sort_key *key = sorter->offered.keys[i];
		size_t position = sort_order__position(order, key);
		struct pen pen = pen__on_row(area, (int)(i - sorter->scroll.top),
					     i == sorter->scroll.selected);

		if (position < order->count)
			pen__printf(&pen, STYLE_KEY, " [%zu] ", position + 1);
		else
			pen__write(&pen, STYLE_FAINT, " [ ] ");
		pen__printf(&pen, STYLE_PLAIN, "%-10s", key->name);
		pen__write(&pen, STYLE_FAINT, key->heading + strspn(key->heading, " "));
	}
}

/* A new key about threads goes before those about code, whose names need the last column. */
static void sorter__toggle(struct screen *screen)
{
	const struct sorter *sorter = (struct sorter *)screen;
	const struct sort_key *key = sorter->offered.keys[sorter->scroll.selected];
	struct sort_order *order = &screen->browser->view.order;
	size_t at = sort_order__position(order, key);

	if (at == SORT_ORDER_MAX) {
		browser__say(screen->browser, "There are too many keys; remove one first");
	} else if (at == order->count) {
		for (; at && order->keys[at - 1]->kind > key->kind; at--)
			order->keys[at] = order->keys[at - 1];
		order->keys[at] = key;
		order->count++;
	} else if (order->count > 1) {
		memmove(&order->keys[at], &order->keys[at + 1],
			(--order->count - at) * sizeof(key));
	} else {
		browser__say(screen->browser, "There must be one key; add another first");
	}
	browser__invalidate(screen->browser);
}

static const struct screen_type sorter_type = {
	.bindings =
		(const struct key_binding[]){
			{ { ' ' }, "add or remove", "switch the key", sorter__toggle, NULL },
			{ { KEY_ENTER, KEY_ESCAPE, 'q' }, "done", "close", screen__close, NULL },
			{ .run = NULL },
		},
	.modal = true,
	.overlay = true,
	.click_key = ' ',
	.draw = sorter__draw,
};

static bool can_sort_by(const struct browser *browser, const struct sort_key *key)
{
	const struct attribute *attribute = sort_key__attribute(key);
	int available = browser->profile->detail | PROFILE_LINES | PROFILE_INLINES;

	if (attribute)
		return attribute_list__has(&browser->profile->attributes, attribute);
	return !(key->detail & ~available) &&
	       (key->kind != KEY_PARENT || browser->view.filter->parent);
}

static void offer(struct sort_order *offered, const struct sort_key *key)
{
	if (offered->count < SORT_ORDER_MAX && sort_order__position(offered, key) == offered->count)
		offered->keys[offered->count++] = key;
}

void sorter__open(struct screen *below)
{
	struct browser *browser = below->browser;
	struct sorter *sorter = OPEN_SCREEN(browser, &sorter_type, struct sorter);
	AUTO_VEC struct sort_keys keys = sort_keys__all();

	vec__for_each(key, &keys)
		if (can_sort_by(browser, *key))
			offer(&sorter->offered, *key);
	for (size_t i = 0; i < browser->options->view.order.count; i++)
		offer(&sorter->offered, browser->options->view.order.keys[i]);
	sorter->scroll.count = sorter->offered.count;
	sorter->screen.scroll = &sorter->scroll;
}
