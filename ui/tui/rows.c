#include "ui/tui/rows.h"

#include "ui/tui/actions.h"
#include "ui/tui/chrome.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/outline.h"
#include "ui/tui/pages.h"
#include "ui/tui/sorter.h"
#include "util/base/text.h"
#include "util/profile/start-up.h"

enum { GAP = 2, WIDTH_FOR_AMOUNTS = 110, NARROWEST_COLUMN = 7, MOST_OPENED_ROWS = 200 };

/* Figures after the shares and the first amount give way, until the keys have this much room. */
enum { ROOM_FOR_KEYS = 54, KEPT_FIGURES = 3 };

/* What the last column keeps of a narrow screen, if it names functions. */
enum { ROOM_FOR_FUNCTION = 33 };

/* A row; in a hierarchy, the rows that share their first keys. */
struct item {
	struct hierarchy_entry entry;
	uint64_t key;
	uint32_t function; /* NO_HANDLE unless its keys name one */
	struct call_tree *tree; /* made when it is first opened */
};

struct rows_screen {
	struct screen screen;
	struct outline outline;
	VEC(struct item) items;
	struct columns figures;
	int widths[SORT_ORDER_MAX]; /* of the longest text in each column */
	int widest; /* what a column is cut to, on a screen of this width */
	struct strbuf cell;
	size_t first_worth_reading; /* a line */
	size_t start_up_rows; /* which are left out */
};

static const char *cell_text(struct rows_screen *rows, const struct row *row, size_t column)
{
	strbuf__clear(&rows->cell);
	table__format_cell(rows->screen.browser->table, row, column, &rows->cell);
	return strbuf__text(&rows->cell);
}

/* Whether the item stands for one row, and not for a group. */
static bool is_row(const struct rows_screen *rows, const struct item *item)
{
	return item->entry.level + 1 == rows->screen.browser->view.order.count;
}

static uint32_t function_of(const struct browser *browser, const struct hierarchy_entry *entry)
{
	for (size_t column = 0; column <= entry->level; column++) {
		enum key_kind kind = browser->view.order.keys[column]->kind;

		if (kind == KEY_FUNCTION || kind == KEY_LINE)
			return profile__site(browser->profile, entry->row->site)->function;
	}
	return NO_HANDLE;
}

static void add_item(struct rows_screen *rows, struct hierarchy_entry entry)
{
	const struct browser *browser = rows->screen.browser;
	struct item item = { entry, .function = function_of(browser, &entry) };

	if (table__percent(browser->table, &entry.weight) < browser->style.percent_limit)
		return;
	for (size_t column = 0; column <= entry.level; column++) {
		const char *text = cell_text(rows, entry.row, column);

		item.key = hash__mix(item.key, hash__bytes(text, rows->cell.len));
		if (column + 1 < browser->view.order.count)
			rows->widths[column] = MAX(rows->widths[column], (int)text__width(text));
	}
	vec__push(&rows->items, item);
}

/* Static functions in different files can make rows that read alike. */
static void make_keys_unique(struct rows_screen *rows)
{
	SCOPED(u64_map) struct u64_map seen = { 0 };

	vec__for_each(item, &rows->items)
		item->key += (*u64_map__at(&seen, item->key))++;
}

static struct outline_line line_of_item(struct rows_screen *rows, struct item *item)
{
	const struct browser *browser = rows->screen.browser;
	bool has_tree = browser__has_stacks(browser) && browser->style.graph.layout != LAYOUT_NONE;

	return (struct outline_line){ .key = item->key,
				      .item = item - rows->items.items,
				      .function = item->function,
				      .depth = browser->style.hierarchy ? item->entry.level : 0,
				      .foldable = has_tree || !is_row(rows, item) };
}

/* @line with the tree that is below it. */
static struct outline_line with_tree(struct rows_screen *rows, struct outline_line line)
{
	struct browser *browser = rows->screen.browser;
	struct item *item = &rows->items.items[line.item];

	if (line.branch)
		return line;
	if (!item->tree)
		item->tree = call_tree__of_row(browser->table, item->entry.row,
					       browser__call_order(browser));
	line.tree = item->tree;
	line.branch = call_tree__root(item->tree);
	return line;
}

static void lay_out(struct screen *screen)
{
	struct rows_screen *rows = (struct rows_screen *)screen;
	uint32_t deepest_shown = UINT32_MAX;

	outline__begin(&rows->outline);
	vec__for_each(item, &rows->items) {
		if (item->entry.level > deepest_shown)
			continue;

		struct outline_line line = line_of_item(rows, item);
		bool open = outline__add(&rows->outline, line);

		deepest_shown = open ? UINT32_MAX : item->entry.level;
		if (open && is_row(rows, item))
			outline__add_children(&rows->outline, screen->browser->table,
					      with_tree(rows, line));
	}
	outline__end(&rows->outline);
}

static void forget_items(struct rows_screen *rows)
{
	vec__for_each(item, &rows->items)
		call_tree__free(item->tree);
	vec__free(&rows->items);
}

static bool can_fold(const struct screen *screen)
{
	return browser__has_stacks(screen->browser) || screen->browser->style.hierarchy;
}

static void add_rows(struct rows_screen *rows)
{
	const struct browser *browser = rows->screen.browser;
	const struct table *table = browser->table;
	bool is_sought = filter__picks_functions(browser->view.filter) ||
			 zooms__find(&browser->zooms, ZOOM_NAME);
	AUTO_FREE bool *starts_up = table__start_up_rows(table);

	for (size_t rank = 0; rank < table->ranking.len; rank++) {
		const struct row *row = table__ranked_row(table, rank);
		struct hierarchy_entry entry = { row, *table__rank_weight(table, row), row->longest,
						 table->view.order.count - 1 };

		if (starts_up[table->ranking.items[rank]] && !is_sought &&
		    function_of(browser, &entry) != NO_HANDLE)
			rows->start_up_rows++;
		else
			add_item(rows, entry);
	}
}

/* The first rows are often callers that pass nearly everything on. This is the last of them. */
static void select_first_worth_reading(struct rows_screen *rows)
{
	const struct table *table = rows->screen.browser->table;
	const struct item *items = rows->items.items;
	size_t item = 0, line = 0;

	while (table->view.children && item + 1 < rows->items.len &&
	       table__value(table, &items[item].entry.row->self) <
		       table__value(table, &items->entry.weight) / 10 &&
	       table__value(table, &items[item + 1].entry.weight) >
		       table__value(table, &items->entry.weight) / 10 * 9)
		item++;
	while (line + 1 < rows->outline.lines.len && rows->outline.lines.items[line].item != item)
		line++;
	rows->outline.scroll.selected = rows->first_worth_reading = line;
}

static void refresh(struct screen *screen)
{
	struct rows_screen *rows = (struct rows_screen *)screen;
	const struct table *table = screen->browser->table;
	const struct sort_order *order = &table->view.order;

	screen__set_outline(screen, &rows->outline, can_fold(screen));
	forget_items(rows);
	rows->start_up_rows = 0;
	for (size_t column = 0; column < order->count; column++)
		rows->widths[column] = (int)strlen(order->keys[column]->heading);
	if (screen->browser->style.hierarchy) {
		AUTO_VEC struct hierarchy hierarchy = table__hierarchy(table);

		vec__for_each(entry, &hierarchy)
			add_item(rows, *entry);
	} else {
		add_rows(rows);
	}
	make_keys_unique(rows);
	/* Only someone who has moved wants to stay on their line, wherever it is now. */
	if (rows->outline.scroll.selected &&
	    rows->outline.scroll.selected != rows->first_worth_reading) {
		lay_out(screen);
		return;
	}
	rows->outline.lines.len = 0;
	lay_out(screen);
	select_first_worth_reading(rows);
}

static int width_before_last(const struct rows_screen *rows)
{
	int sum = 0;

	for (size_t column = 0; column + 1 < rows->screen.browser->view.order.count; column++)
		sum += MIN(rows->widths[column], rows->widest);
	return sum;
}

static int room_after_figures(const struct rows_screen *rows, int screen_width)
{
	vec__for_each(figure, &rows->figures)
		screen_width -= (int)figure->width;
	return screen_width;
}

/* The columns before the last share at most two fifths of the screen; the widest shrink first. */
static void fit_columns(struct rows_screen *rows, int screen_width)
{
	const struct sort_order *order = &rows->screen.browser->view.order;
	int room = room_after_figures(rows, screen_width);
	int budget = MIN(screen_width * 2 / 5, room / 2);

	if (order->count && order->keys[order->count - 1]->kind == KEY_FUNCTION)
		budget = MIN(budget, room - GAP * (int)order->count - ROOM_FOR_FUNCTION);
	rows->widest = MAX(budget, NARROWEST_COLUMN);
	while (rows->widest > NARROWEST_COLUMN && width_before_last(rows) > budget)
		rows->widest--;
}

/* The last column takes what is left. */
static void write_cell(struct rows_screen *rows, struct pen *pen, enum style style, size_t column,
		       const char *text)
{
	size_t count = rows->screen.browser->view.order.count;
	int width = column + 1 < count ? MIN(rows->widths[column], rows->widest) : pen__room(pen);
	int start = pen->x += GAP;

	pen__name(pen, style, text, width);
	pen->x = start + width;
}

/* On a narrow screen names need the room, unless shares mean little without amounts. */
static void choose_figures(struct rows_screen *rows, int screen_width)
{
	const struct browser *browser = rows->screen.browser;
	bool has_room = screen_width >= WIDTH_FOR_AMOUNTS && !browser->options->live;

	rows->figures.len = 0;
	table__add_figures(browser->table,
			   report_style__extras(&browser->style, browser->table->metric, has_room),
			   &rows->figures);
	while (rows->figures.len > (size_t)KEPT_FIGURES + browser->style.show_samples +
					   browser->style.show_period &&
	       room_after_figures(rows, screen_width) < ROOM_FOR_KEYS)
		rows->figures.len--;
}

static void draw_figure(struct rows_screen *rows, struct pen *pen, const struct column *figure,
			const struct table_line *line)
{
	struct cell cell = figure->read(figure, line, &rows->cell);

	if (cell.kind == CELL_PERCENT) {
		pen__percent(pen, cell.real);
		return;
	}
	strbuf__clear(&rows->cell);
	cell__format(&cell, false, &rows->cell);
	pen__printf(pen, STYLE_PLAIN, " %*s", (int)figure->width - 1, strbuf__text(&rows->cell));
}

static void draw_heading(struct rows_screen *rows, struct area area)
{
	const struct browser *browser = rows->screen.browser;
	const struct sort_order *order = &browser->view.order;
	struct pen pen = pen__on_row(area, 0, false);

	vec__for_each(figure, &rows->figures)
		pen__printf(&pen, STYLE_STRONG, "%*s", (int)figure->width + !pen.x,
			    figure->heading);
	for (size_t column = 0; column < order->count; column++) {
		const char *heading = order->keys[column]->heading;

		if (browser->style.hierarchy)
			pen__printf(&pen, STYLE_STRONG, "%s%s", column ? " / " : "  ",
				    heading + strspn(heading, " "));
		else
			write_cell(rows, &pen, STYLE_STRONG, column, heading);
	}
}

static void draw_item(struct rows_screen *rows, struct pen *pen, const struct outline_line *line,
		      int width)
{
	const struct browser *browser = rows->screen.browser;
	const struct table *table = browser->table;
	const struct hierarchy_entry *entry = &rows->items.items[line->item].entry;
	struct table_line figures = table__line_of_entry(table, entry);
	enum style style = browser__matches(browser, line->function) ? STYLE_MATCH : STYLE_PLAIN;

	pen->x += (int)line->depth * OUTLINE_INDENT;
	pen__write(pen, STYLE_KEY, outline_line__sign(line));
	vec__for_each(figure, &rows->figures)
		draw_figure(rows, pen, figure, &figures);
	if (browser->style.hierarchy) {
		pen->x += GAP;
		pen__name(pen, style, cell_text(rows, entry->row, entry->level), width);
		return;
	}
	for (size_t column = 0; column <= entry->level; column++)
		write_cell(rows, pen, column == entry->level ? style : STYLE_FAINT, column,
			   cell_text(rows, entry->row, column));
}

static void note_selection(struct rows_screen *rows)
{
	const struct outline_line *line = outline__selected(&rows->outline);
	const struct item *item = line ? &rows->items.items[line->item] : NULL;
	struct screen *screen = &rows->screen;

	screen->row = item ? item->entry.row : NULL;
	screen->function = line ? line->function : NO_HANDLE;
}

static void draw(struct screen *screen, struct area area)
{
	struct rows_screen *rows = (struct rows_screen *)screen;
	struct scroll *scroll = &rows->outline.scroll;

	scroll__fit(scroll, area__below(area, 1));
	note_selection(rows);
	choose_figures(rows, area.width);
	fit_columns(rows, area.width);
	draw_heading(rows, area);
	for (size_t i = scroll->top; i < MIN(scroll->count, scroll->top + scroll->page); i++) {
		const struct outline_line *line = &rows->outline.lines.items[i];
		struct pen pen = pen__on_row(area, (int)(i - scroll->top) + 1,
					     i == scroll->selected);

		if (line->branch)
			pen__branch(&pen, screen->browser, line);
		else
			draw_item(rows, &pen, line, area.width);
	}
	if (!scroll->count && screen->browser->table->ranking.len)
		paint__notice(area, "Every row is under the percentage limit. L changes it.");
	else if (!scroll->count)
		paint__no_samples(screen->browser, area);
}

static void draw_status(struct screen *screen, struct pen *pen)
{
	size_t hidden = ((struct rows_screen *)screen)->start_up_rows;
	AUTO_FREE char *note = mem__printf("  U: %zu start-up row%s ", hidden,
					   hidden == 1 ? "" : "s");

	if (hidden)
		pen__write_right(pen, STYLE_FAINT, note);
	pen__describe_function(pen, screen->browser, screen->function);
}

static void open_deeply(struct screen *screen, struct outline_line line)
{
	struct rows_screen *rows = (struct rows_screen *)screen;
	const struct browser *browser = screen->browser;

	if (line.foldable && is_row(rows, &rows->items.items[line.item]))
		outline__open_deeply(&rows->outline, browser->table, with_tree(rows, line),
				     browser->style.graph.threshold);
	else
		outline__set_open(&rows->outline, line.key, true);
}

static void expand_all(struct screen *screen)
{
	struct rows_screen *rows = (struct rows_screen *)screen;

	for (size_t i = 0; i < MIN(rows->items.len, MOST_OPENED_ROWS); i++)
		open_deeply(screen, line_of_item(rows, &rows->items.items[i]));
	if (rows->items.len > MOST_OPENED_ROWS)
		browser__say(screen->browser, "The first %d rows are expanded; e expands any other",
			     MOST_OPENED_ROWS);
	lay_out(screen);
}

static void toggle_hierarchy(struct screen *screen)
{
	screen->browser->style.hierarchy = !screen->browser->style.hierarchy;
	browser__invalidate(screen->browser);
}

static void toggle_samples(struct screen *screen)
{
	screen->browser->style.show_samples = !screen->browser->style.show_samples;
}

static void accept_limit(struct screen *screen, const char *text)
{
	struct browser *browser = screen->browser;

	browser__report(browser, parse__decimal(*text ? text : "0", &browser->style.percent_limit));
	browser__invalidate(browser);
}

static void limit(struct screen *screen)
{
	prompt__open(screen->browser, "Hide rows under this percentage", accept_limit);
}

static void accept_search(struct screen *screen, const char *text)
{
	browser__search(screen->browser, text, true);
}

static void search(struct screen *screen)
{
	prompt__open(screen->browser, "Function, binary or file to show", accept_search);
}

static bool is_not_searching(const struct screen *screen)
{
	return !screen->browser->search.text;
}

static void deinit(struct screen *screen)
{
	struct rows_screen *rows = (struct rows_screen *)screen;

	forget_items(rows);
	outline__deinit(&rows->outline);
	vec__free(&rows->figures);
	strbuf__deinit(&rows->cell);
}

static const struct key_binding bindings[] = {
	{ { KEY_ENTER, 'm' }, NULL, "list what can be done here", screen__offer_actions, NULL },
	{ { 'E' }, NULL, "expand all rows", expand_all, can_fold },
	{ { 's' }, "sort", "choose the sort keys", sorter__open, NULL },
	{ { 'S' },
	  NULL,
	  "rank by self time, or with children",
	  screen__toggle_children,
	  screen__can_have_children },
	{ { 'H' }, NULL, "nest the rows by sort key, or list them", toggle_hierarchy, NULL },
	{ { 'n' }, NULL, "show or hide sample counts", toggle_samples, is_not_searching },
	{ { '/' }, "search", "show only the functions that match a pattern", search, NULL },
	{ { 'L' }, NULL, "hide rows under a percentage", limit, NULL },
	{ .run = NULL },
};

static const struct screen_type type = {
	.title = "Report",
	.bindings = bindings,
	.click_key = '+',
	.refresh = refresh,
	.draw = draw,
	.draw_status = draw_status,
	.find = screen__find_in_outline,
	.deinit = deinit,
};

static const struct outline_owner owner = { lay_out, open_deeply };

void rows__open(struct browser *browser)
{
	struct rows_screen *rows = OPEN_SCREEN(browser, &type, struct rows_screen);

	rows->outline.owner = &owner;
	rows->screen.scroll = &rows->outline.scroll;
}
