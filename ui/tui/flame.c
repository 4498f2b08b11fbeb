#include "ui/tui/flame.h"

#include <inttypes.h>

#include "ui/tui/chrome.h"
#include "ui/tui/mark.h"
#include "util/base/shorten.h"

struct flame_cell {
	struct branch *branch;
	int x, width;
	size_t depth;
};

static const struct grouping {
	const char *keys; /* NULL for none */
	const char *message;
	bool of_threads;
} groupings[] = {
	{ NULL, "All stacks are merged", false },
	{ "tgid,symbol", "Each process has a root of its own", false },
	{ "tid,symbol", "Each thread has a root of its own", true },
};

struct flame_screen {
	struct screen screen;
	struct call_tree *tree;
	enum call_order order;
	struct branch *selected;
	size_t zoom_depth; /* the selection's ancestor at this depth takes the whole width */
	struct u64_vec path; /* the marks of the way to the selection, for a new table */
	VEC(struct flame_cell) cells; /* as last drawn; those of one depth go from left to right */
	struct scroll depths;
	/* While it is selected, the graph stays under the mouse. */
	const struct branch *was_clicked;
	size_t grouping; /* an index in groupings[] */
	struct table *grouped; /* NULL without groups */
};

static size_t depth_of(const struct branch *branch)
{
	size_t depth = 0;

	while ((branch = branch->parent))
		depth++;
	return depth;
}

static struct branch *ancestor_at(struct branch *branch, size_t depth)
{
	for (size_t steps = depth_of(branch); steps > depth; steps--)
		branch = branch->parent;
	return branch;
}

static const struct task *task_of(const struct flame_screen *flame, const struct branch *group)
{
	return &flame->screen.browser->profile->tasks.items[group->task];
}

static uint32_t id_of(const struct flame_screen *flame, const struct branch *group)
{
	return groupings[flame->grouping].of_threads ? task_of(flame, group)->tid :
						       task_of(flame, group)->pid;
}

static uint64_t mark_of(const struct flame_screen *flame, const struct branch *branch)
{
	if (branch->function == NO_HANDLE)
		return id_of(flame, branch);
	return function_mark__of(flame->screen.browser->profile, branch->function).hash;
}

static const char *name_of(const struct flame_screen *flame, const struct branch *branch,
			   struct strbuf *scratch)
{
	const struct profile *profile = flame->screen.browser->profile;

	if (branch->function != NO_HANDLE)
		return profile__function(profile, branch->function)->name;
	if (!branch->parent)
		return "all";
	strbuf__printf(scratch, "%s %u",
		       groupings[flame->grouping].of_threads ?
			       task_of(flame, branch)->comm :
			       profile__process_name(profile, task_of(flame, branch)),
		       id_of(flame, branch));
	return strbuf__text(scratch);
}

static void select_branch(struct flame_screen *flame, struct branch *branch)
{
	size_t depth = depth_of(branch);

	flame->selected = branch;
	flame->zoom_depth = MIN(flame->zoom_depth, depth);
	flame->path.len = 0;
	vec__extend(&flame->path, depth);
	for (; branch->parent; branch = branch->parent)
		flame->path.items[--depth] = mark_of(flame, branch);
}

static struct branch *child_marked(struct flame_screen *flame, struct branch *parent, uint64_t mark)
{
	for (uint32_t i = 0; i < call_tree__children(flame->tree, parent); i++)
		if (mark_of(flame, &parent->children[i]) == mark)
			return &parent->children[i];
	return NULL;
}

static void make_tree(struct flame_screen *flame)
{
	const struct browser *browser = flame->screen.browser;
	const char *keys = groupings[flame->grouping].keys;
	struct view view = browser->table->view;

	call_tree__free(flame->tree);
	table__free(TAKE(flame->grouped));
	if (!keys) {
		flame->tree = call_tree__of_table(browser->table, flame->order);
		return;
	}
	view.order.count = 0;
	error__free(sort_order__parse(&view.order, keys, NULL));
	flame->grouped = browser__new_table(browser, &view);
	flame->tree = call_tree__of_groups(flame->grouped, flame->order);
}

static void refresh(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	make_tree(flame);
	flame->was_clicked = NULL;

	struct branch *branch = call_tree__root(flame->tree), *child;

	for (size_t i = 0;
	     i < flame->path.len && (child = child_marked(flame, branch, flame->path.items[i]));
	     i++)
		branch = child;
	select_branch(flame, branch);
}

static void place(struct flame_screen *flame, struct flame_cell cell, double start, double scale)
{
	const struct table *table = flame->screen.browser->table;

	vec__push(&flame->cells, cell);
	flame->depths.count = MAX(flame->depths.count, cell.depth + 1);
	for (uint32_t i = 0; i < call_tree__children(flame->tree, cell.branch); i++) {
		struct branch *child = &cell.branch->children[i];
		double end = start + scale * (double)table__value(table, &child->weight);
		int x = (int)(start + 0.5), width = (int)(end + 0.5) - x;

		if (end - start < 0.5)
			break; /* the rest are lighter still */
		if (width)
			place(flame, (struct flame_cell){ child, x, width, cell.depth + 1 }, start,
			      scale);
		start = end;
	}
}

static const struct flame_cell *selected_cell(const struct flame_screen *flame)
{
	vec__for_each(cell, &flame->cells)
		if (cell->branch == flame->selected)
			return cell;
	return NULL;
}

static void lay_out(struct flame_screen *flame, int width)
{
	struct branch *zoomed = ancestor_at(flame->selected, flame->zoom_depth);
	uint64_t whole = table__value(flame->screen.browser->table, &zoomed->weight);
	size_t depth = flame->zoom_depth;

	flame->cells.len = flame->depths.count = 0;
	place(flame, (struct flame_cell){ zoomed, 0, width, depth }, 0,
	      (double)width / (double)MAX(whole, 1));
	for (struct branch *above = zoomed->parent; above; above = above->parent)
		vec__push(&flame->cells, (struct flame_cell){ above, 0, width, --depth });
	while (!selected_cell(flame)) /* it has become too narrow to draw */
		select_branch(flame, flame->selected->parent);
}

static enum style style_of(const struct flame_screen *flame, const struct flame_cell *cell)
{
	if (cell->branch->function == NO_HANDLE)
		return STYLE_FLAME_UNKNOWN;

	const struct function *function = profile__function(flame->screen.browser->profile,
							    cell->branch->function);

	if (browser__matches(flame->screen.browser, cell->branch->function))
		return STYLE_FLAME_MATCH;
	if (!function->mangled || cell->depth < flame->zoom_depth)
		return STYLE_FLAME_UNKNOWN;
	if (function->level != '.')
		return STYLE_FLAME_KERNEL;
	if (function->inlined)
		return STYLE_FLAME_INLINED;
	return STYLE_FLAME + hash__bytes(function->name, strlen(function->name)) % FLAME_SHADES;
}

static void draw_cell(const struct flame_screen *flame, const struct flame_cell *cell,
		      struct area area)
{
	SCOPED(strbuf) struct strbuf label = { 0 }, scratch = { 0 };
	const char *name = name_of(flame, cell->branch, &scratch);
	int row = (int)cell->depth - (int)flame->depths.top;
	enum style style = style_of(flame, cell);

	area.x += cell->x;
	area.width = cell->width;

	struct pen pen = pen__on_row(area, row, cell->branch == flame->selected);

	pen__write(&pen, style, glyphs->edge);
	if (pen__room(&pen))
		shorten_to_label(&label, name, pen__room(&pen), glyphs->ellipsis);
	pen__write(&pen, style, strbuf__text(&label));
	pen__repeat(&pen, style, " ", pen__room(&pen));
}

static void draw(struct screen *screen, struct area area)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	lay_out(flame, area.width);
	screen->function = flame->selected->function;
	if (!flame->selected->weight.samples) {
		paint__no_samples(screen->browser, area);
		return;
	}

	/* What the selection calls stays in sight below it. */
	flame->depths.selected = flame->path.len +
				 (flame->was_clicked == flame->selected ? 0 : area.height / 2);
	scroll__fit(&flame->depths, area);
	if (flame->was_clicked != flame->selected)
		flame->depths.top = MIN(flame->depths.top, flame->path.len - !!flame->path.len);
	vec__for_each(cell, &flame->cells)
		draw_cell(flame, cell, area);
}

static void draw_status(struct screen *screen, struct pen *pen)
{
	const struct flame_screen *flame = (struct flame_screen *)screen;
	const struct table *table = screen->browser->table;
	const struct weight *weight = &flame->selected->weight;
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	pen__printf(pen, STYLE_STRONG, "%.2f%%", table__percent(table, weight));
	pen__printf(pen, STYLE_FAINT, " (%" PRIu64 " samples) ", weight->samples);
	if (screen->function == NO_HANDLE)
		pen__write(pen, STYLE_PLAIN, name_of(flame, flame->selected, &scratch));
	pen__describe_function(pen, screen->browser, screen->function);
}

static void up(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	select_branch(flame, flame->selected->parent ?: flame->selected);
}

static void down(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	if (call_tree__children(flame->tree, flame->selected))
		select_branch(flame, flame->selected->children);
}

static void sideways(struct flame_screen *flame, int step)
{
	const struct flame_cell *from = selected_cell(flame), *cell = from;

	while (from && (step < 0 ? cell > flame->cells.items : cell < vec__last(&flame->cells))) {
		cell += step;
		if (cell->depth == from->depth) {
			select_branch(flame, cell->branch);
			return;
		}
	}
}

static void left(struct screen *screen)
{
	sideways((struct flame_screen *)screen, -1);
}

static void right(struct screen *screen)
{
	sideways((struct flame_screen *)screen, 1);
}

static void to_root(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	select_branch(flame, call_tree__root(flame->tree));
}

/* Down to where the heaviest path next divides. */
static void to_fork(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;
	struct branch *branch = flame->selected;

	while (call_tree__children(flame->tree, branch)) {
		branch = branch->children;
		if (branch->weight.samples * 10 < flame->selected->weight.samples * 9)
			break;
	}
	select_branch(flame, branch);
}

static void zoom_in(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	flame->zoom_depth = flame->path.len;
}

static void zoom_out(struct screen *screen)
{
	((struct flame_screen *)screen)->zoom_depth = 0;
}

static bool is_zoomed(const struct screen *screen)
{
	return ((const struct flame_screen *)screen)->zoom_depth;
}

static void invert(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	flame->order = flame->order == ORDER_CALLER ? ORDER_CALLEE : ORDER_CALLER;
	flame->path.len = 0;
	refresh(screen);
}

static void regroup(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	flame->grouping = (flame->grouping + 1) % ARRAY_SIZE(groupings);
	flame->path.len = 0;
	refresh(screen);
	browser__say(screen->browser, "%s", groupings[flame->grouping].message);
}

/* The first match under @branch, by the heaviest paths; or NULL. */
static struct branch *first_match(struct flame_screen *flame, struct branch *branch)
{
	struct branch *found = browser__matches(flame->screen.browser, branch->function) ? branch :
											   NULL;

	for (uint32_t i = 0; !found && i < call_tree__children(flame->tree, branch); i++)
		found = first_match(flame, &branch->children[i]);
	return found;
}

/* Goes round the matches that are drawn. If all are too narrow for that, it widens one. */
static void find(struct screen *screen, int step)
{
	struct flame_screen *flame = (struct flame_screen *)screen;
	size_t count = flame->cells.len, at = selected_cell(flame) - flame->cells.items;

	for (size_t tried = 0; tried < count; tried++) {
		at = (at + count + step) % count;
		if (browser__matches(screen->browser, flame->cells.items[at].branch->function)) {
			select_branch(flame, flame->cells.items[at].branch);
			return;
		}
	}

	struct branch *hidden = screen->browser->matched.samples ?
					first_match(flame, call_tree__root(flame->tree)) :
					NULL;

	if (hidden) {
		select_branch(flame, hidden);
		zoom_in(screen);
	} else {
		browser__say(screen->browser, "No frame of the graph matches");
	}
}

/* A click selects a frame, and a second one widens it. */
static bool point(struct screen *screen, int key, struct position spot)
{
	struct flame_screen *flame = (struct flame_screen *)screen;
	size_t depth = scroll__line_at(&flame->depths, spot);

	if (key == KEY_WHEEL_UP || key == KEY_WHEEL_DOWN)
		(key == KEY_WHEEL_UP ? up : down)(screen);
	vec__for_each(cell, &flame->cells) {
		if (key != KEY_CLICK || cell->depth != depth || spot.x < cell->x ||
		    spot.x >= cell->x + cell->width)
			continue;
		if (cell->branch == flame->selected)
			zoom_in(screen);
		select_branch(flame, cell->branch);
		flame->was_clicked = flame->selected;
	}
	return true;
}

static void deinit(struct screen *screen)
{
	struct flame_screen *flame = (struct flame_screen *)screen;

	call_tree__free(flame->tree);
	vec__free(&flame->path);
	vec__free(&flame->cells);
	table__free(flame->grouped);
}

static const struct key_binding bindings[] = {
	{ { KEY_UP }, NULL, "go to the frame above", up, NULL },
	{ { KEY_DOWN }, NULL, "go to the widest frame below", down, NULL },
	{ { KEY_LEFT }, NULL, "go to the frame on the left", left, NULL },
	{ { KEY_RIGHT }, NULL, "go to the frame on the right", right, NULL },
	{ { KEY_PAGE_DOWN, ' ' }, NULL, "go down to the next fork", to_fork, NULL },
	{ { KEY_HOME, KEY_PAGE_UP }, NULL, "go to the top", to_root, NULL },
	{ { KEY_ENTER, '+' }, "zoom", "widen the frame to the whole screen", zoom_in, NULL },
	{ { KEY_ESCAPE, KEY_BACKSPACE, '-' },
	  "zoom out",
	  "show the whole graph",
	  zoom_out,
	  is_zoomed },
	{ { 'r' }, "roots", "give each process or thread a root, or merge them", regroup, NULL },
	{ { 'o' }, "invert", "start from the outermost frames, or the innermost", invert, NULL },
	{ { 'g' }, NULL, "leave the flame graph", screen__close, NULL },
	{ .run = NULL },
};

static const struct screen_type type = {
	.title = "Flame graph",
	.bindings = bindings,
	.refresh = refresh,
	.draw = draw,
	.draw_status = draw_status,
	.find = find,
	.point = point,
	.deinit = deinit,
};

void flame__open(struct browser *browser)
{
	OPEN_SCREEN(browser, &type, struct flame_screen)->order = ORDER_CALLER;
}
