#include "ui/tui/outline.h"

#include "ui/tui/mark.h"

enum { ROOM_FOR_NAME = 40 };

const struct outline_line *outline__selected(const struct outline *outline)
{
	size_t count = outline->lines.len;

	return count ? &outline->lines.items[MIN(outline->scroll.selected, count - 1)] : NULL;
}

void outline__begin(struct outline *outline)
{
	const struct outline_line *selected = outline__selected(outline);

	outline->selected_key = selected ? selected->key : 0;
	outline->lines.len = 0;
}

void outline__end(struct outline *outline)
{
	struct scroll *scroll = &outline->scroll;
	size_t on_screen = scroll->selected - MIN(scroll->top, scroll->selected), found = 0;

	for (size_t i = 0; i < outline->lines.len && !found; i++)
		if (outline->lines.items[i].key == outline->selected_key)
			found = i;
	scroll->count = outline->lines.len;
	scroll->selected = found;
	scroll->top = found < (size_t)scroll->page && !scroll->top ? 0 :
								     found - MIN(found, on_screen);
}

static bool is_open(const struct outline *outline, uint64_t key, bool by_default)
{
	const uint64_t *open = u64_map__find(&outline->open, key);

	return open ? *open : by_default;
}

void outline__set_open(struct outline *outline, uint64_t key, bool open)
{
	*u64_map__at(&outline->open, key) = open;
}

bool outline__add(struct outline *outline, struct outline_line line)
{
	line.open = line.foldable && is_open(outline, line.key, line.open);
	vec__push(&outline->lines, line);
	return line.open;
}

static struct outline_line line_of_child(const struct table *table,
					 const struct outline_line *parent, struct branch *child)
{
	uint64_t mark = function_mark__of(table->profile, child->function).hash;

	return (struct outline_line){ .key = hash__pair(parent->key, mark),
				      .item = parent->item,
				      .function = child->function,
				      .depth = parent->depth + 1,
				      .tree = parent->tree,
				      .branch = child };
}

/* A path with no fork in it is open by default and is not indented, so deep stacks stay narrow. */
void outline__add_children(struct outline *outline, const struct table *table,
			   struct outline_line parent)
{
	uint32_t count = call_tree__children(parent.tree, parent.branch);

	for (uint32_t i = 0; i < count; i++) {
		struct outline_line line = line_of_child(table, &parent,
							 &parent.branch->children[i]);

		line.foldable = call_tree__children(line.tree, line.branch);
		line.open = count == 1;
		line.continues = count == 1 && parent.depth && parent.branch->parent &&
				 line.branch->weight.samples == parent.branch->weight.samples;
		line.depth -= line.continues;
		if (outline__add(outline, line))
			outline__add_children(outline, table, line);
	}
}

void outline__open_deeply(struct outline *outline, const struct table *table,
			  struct outline_line line, double least_percent)
{
	uint32_t count = call_tree__children(line.tree, line.branch);

	outline__set_open(outline, line.key, true);
	for (uint32_t i = 0; i < count; i++)
		if (table__percent(table, &line.branch->children[i].weight) >= least_percent)
			outline__open_deeply(outline, table,
					     line_of_child(table, &line, &line.branch->children[i]),
					     least_percent);
}

void pen__branch(struct pen *pen, const struct browser *browser, const struct outline_line *line)
{
	const struct table *table = browser->table;
	const struct function *function = profile__function(table->profile, line->branch->function);
	const char *suffix = function__suffix(function);

	pen->x += MIN((int)line->depth * OUTLINE_INDENT,
		      MAX(pen__room(pen) - ROOM_FOR_NAME, OUTLINE_INDENT));
	pen__write(pen, STYLE_KEY, line->continues && line->open ? " " : outline_line__sign(line));
	if (line->continues)
		pen->x += PERCENT_WIDTH;
	else
		pen__percent(pen, table__percent(table, &line->branch->weight));
	pen->x++;
	pen__name(pen, browser__matches(browser, line->function) ? STYLE_MATCH : STYLE_PLAIN,
		  function->name, pen__room(pen) - (int)strlen(suffix));
	pen__write(pen, STYLE_FAINT, suffix);
}

void outline__deinit(struct outline *outline)
{
	vec__free(&outline->lines);
	u64_map__deinit(&outline->open);
}

static void toggle(struct screen *screen)
{
	struct outline *outline = screen->outline;
	const struct outline_line *line = outline__selected(outline);

	if (line)
		outline__set_open(outline, line->key, !line->open);
	outline->owner->lay_out(screen);
}

static void toggle_deeply(struct screen *screen)
{
	const struct browser *browser = screen->browser;
	struct outline *outline = screen->outline;
	const struct outline_line *line = outline__selected(outline);

	if (!line || line->open) {
		toggle(screen);
		return;
	}
	if (line->branch)
		outline__open_deeply(outline, browser->table, *line,
				     browser->style.graph.threshold);
	else
		outline->owner->open_deeply(screen, *line);
	outline->owner->lay_out(screen);
}

static void unfold_or_enter(struct screen *screen)
{
	const struct outline_line *line = outline__selected(screen->outline);

	if (line && line->open)
		screen->outline->scroll.selected++;
	else
		toggle(screen);
}

static void fold_or_rise(struct screen *screen)
{
	struct outline *outline = screen->outline;
	const struct outline_line *line = outline__selected(outline), *above = line;

	if (!line || line->open) {
		toggle(screen);
		return;
	}
	while (above > outline->lines.items && above->depth >= line->depth)
		above--;
	if (above->depth < line->depth)
		outline->scroll.selected = above - outline->lines.items;
}

static void collapse_all(struct screen *screen)
{
	struct outline *outline = screen->outline;

	while (outline->scroll.selected &&
	       outline__selected(outline)->depth > outline->lines.items[0].depth)
		outline->scroll.selected--;
	u64_map__deinit(&outline->open);
	outline->owner->lay_out(screen);
}

static bool line_matches(const struct screen *screen, size_t line)
{
	return browser__matches(screen->browser, screen->outline->lines.items[line].function);
}

void screen__find_in_outline(struct screen *screen, int step)
{
	if (!screen__seek(screen, step, line_matches))
		browser__say(screen->browser, "No line that is shown matches; e expands a tree");
}

static const struct key_binding outline_bindings[] = {
	{ { '+' }, "expand", "expand or collapse one level", toggle, NULL },
	{ { KEY_RIGHT }, NULL, "expand, or step inside", unfold_or_enter, NULL },
	{ { KEY_LEFT, '-' }, NULL, "collapse, or step outside", fold_or_rise, NULL },
	{ { 'e' }, NULL, "expand all the way down, or collapse", toggle_deeply, NULL },
	{ { 'C' }, NULL, "collapse everything", collapse_all, NULL },
	{ .run = NULL },
};

void screen__set_outline(struct screen *screen, struct outline *outline, bool can_fold)
{
	screen->outline = outline;
	screen->scroll = &outline->scroll;
	screen->folding_bindings = can_fold ? outline_bindings : NULL;
}
