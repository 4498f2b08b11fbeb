#include "ui/tui/neighbours.h"

#include "ui/tui/chrome.h"
#include "ui/tui/mark.h"
#include "ui/tui/outline.h"

struct pane {
	struct call_tree *tree;
	struct outline outline;
};

struct neighbours {
	struct screen screen;
	struct function_mark mark;
	uint32_t centre; /* NO_HANDLE if the view no longer has it */
	struct weight self;
	struct pane panes[2]; /* by enum call_order */
	enum call_order active;
};

/* NULL if no stack in the view holds the function. */
static struct branch *centre_branch(const struct pane *pane)
{
	struct branch *root = pane->tree ? call_tree__root(pane->tree) : NULL;

	return root && root->child_count ? root->children : NULL;
}

static void lay_out(struct neighbours *neighbours, struct pane *pane)
{
	struct outline_line centre = { .tree = pane->tree, .branch = centre_branch(pane) };

	outline__begin(&pane->outline);
	if (centre.branch)
		outline__add_children(&pane->outline, neighbours->screen.browser->table, centre);
	outline__end(&pane->outline);
}

static struct weight self_weight(const struct table *table, uint32_t function)
{
	struct weight sum = { 0 };

	table__for_each_tally(tally, table) {
		struct call_path path = table__path(table, tally);
		struct weight weight = table__weight(table, tally);

		if (table__function_at(table, path, table__self_depth(table, path)) == function)
			weight__add(&sum, &weight);
	}
	return sum;
}

static void refresh(struct screen *screen)
{
	struct neighbours *neighbours = (struct neighbours *)screen;

	neighbours->centre = function_mark__find(neighbours->mark, screen->browser->profile);
	neighbours->self = self_weight(screen->browser->table, neighbours->centre);
	array__for_each(pane, neighbours->panes) {
		call_tree__free(pane->tree);
		pane->tree = neighbours->centre == NO_HANDLE ?
				     NULL :
				     call_tree__of_function(screen->browser->table,
							    neighbours->centre,
							    pane - neighbours->panes);
		lay_out(neighbours, pane);
	}
}

static void draw_centre(const struct neighbours *neighbours, struct area area)
{
	const struct browser *browser = neighbours->screen.browser;
	const struct branch *centre = centre_branch(&neighbours->panes[ORDER_CALLER]);
	struct pen pen = pen__on_row(area, 0, false);

	if (!centre) {
		pen__write(&pen, STYLE_PLAIN, " The function has no samples in this view.");
		return;
	}

	pen__percent(&pen, table__percent(browser->table, &centre->weight));
	pen__write(&pen, STYLE_FAINT, " total");
	pen__percent(&pen, table__percent(browser->table, &neighbours->self));
	pen__write(&pen, STYLE_FAINT, " self  ");
	pen__describe_function(&pen, browser, neighbours->centre);
}

static void draw_pane(struct neighbours *neighbours, enum call_order order, struct area area)
{
	struct outline *outline = &neighbours->panes[order].outline;
	struct scroll *scroll = &outline->scroll;

	area = paint__box(area, order == ORDER_CALLEE ? "Callers" : "Callees");
	scroll__fit(scroll, area);
	for (size_t i = scroll->top; i < MIN(scroll->count, scroll->top + scroll->page); i++) {
		struct pen pen = pen__on_row(area, (int)(i - scroll->top),
					     order == neighbours->active && i == scroll->selected);

		pen__branch(&pen, neighbours->screen.browser, &outline->lines.items[i]);
	}
	if (!scroll->count) {
		struct pen pen = pen__on_row(area, 0, order == neighbours->active);

		pen__write(&pen, STYLE_FAINT, " none");
	}
}

static struct pane *active_pane(struct screen *screen)
{
	struct neighbours *neighbours = (struct neighbours *)screen;

	return &neighbours->panes[neighbours->active];
}

static void draw(struct screen *screen, struct area area)
{
	struct neighbours *neighbours = (struct neighbours *)screen;
	struct area left = { area.x, area.y + 1, area.width / 2, area.height - 1 }, right = left;

	right.x += left.width;
	right.width = area.width - left.width;
	draw_centre(neighbours, area);
	draw_pane(neighbours, ORDER_CALLEE, left);
	draw_pane(neighbours, ORDER_CALLER, right);

	const struct outline_line *line = outline__selected(&active_pane(screen)->outline);

	screen__set_outline(screen, &active_pane(screen)->outline, true);
	screen->function = line ? line->branch->function : neighbours->centre;
}

static void switch_pane(struct screen *screen)
{
	struct neighbours *neighbours = (struct neighbours *)screen;

	neighbours->active = neighbours->active == ORDER_CALLER ? ORDER_CALLEE : ORDER_CALLER;
}

/* The mouse makes the side that it is on the active one. */
static bool point(struct screen *screen, int key, struct position spot)
{
	struct neighbours *neighbours = (struct neighbours *)screen;
	struct scroll *other = &neighbours->panes[!neighbours->active].outline.scroll;

	if (key == KEY_DRAG || key == KEY_RELEASE || !area__holds(other->area, spot))
		return false;
	switch_pane(screen);
	if (key == KEY_CLICK && scroll__line_at(other, spot) != SIZE_MAX)
		other->selected = scroll__line_at(other, spot);
	return true;
}

static void recentre(struct screen *screen)
{
	if (outline__selected(&active_pane(screen)->outline))
		neighbours__open(screen->browser, screen->function);
}

static void lay_out_active(struct screen *screen)
{
	lay_out((struct neighbours *)screen, active_pane(screen));
}

static void deinit(struct screen *screen)
{
	array__for_each(pane, ((struct neighbours *)screen)->panes) {
		call_tree__free(pane->tree);
		outline__deinit(&pane->outline);
	}
}

static const struct key_binding bindings[] = {
	{ { KEY_TAB, KEY_BACKTAB },
	  "other side",
	  "switch between callers and callees",
	  switch_pane,
	  NULL },
	{ { KEY_ENTER, 'c' }, "go to", "put the selected function in the centre", recentre, NULL },
	{ .run = NULL },
};

static const struct screen_type type = {
	.title = "Callers and callees",
	.bindings = bindings,
	.click_key = '+',
	.point = point,
	.refresh = refresh,
	.draw = draw,
	.find = screen__find_in_outline,
	.deinit = deinit,
};

static const struct outline_owner owner = { .lay_out = lay_out_active };

void neighbours__open(struct browser *browser, uint32_t function)
{
	struct neighbours *neighbours = OPEN_SCREEN(browser, &type, struct neighbours);

	neighbours->mark = function_mark__of(browser->profile, function);
	neighbours->active = ORDER_CALLEE;
	array__for_each(pane, neighbours->panes)
		pane->outline.owner = &owner;
}
