#include "ui/tui/comparison.h"

#include "ui/stdio/diff.h"
#include "ui/tui/actions.h"
#include "ui/tui/chrome.h"
#include "ui/tui/sorter.h"
#include "util/base/text.h"

enum { GAP = 2, HEADING_ROWS = 2, MEASURED_ROWS = 200, WIDE_SCREEN = 100 };

struct comparison_screen {
	struct screen screen;
	struct scroll scroll;
	struct diff diff;
	bool is_made; /* not if a run lacks the event */
	struct columns columns;
	struct strbuf scratch, text;
};

static void forget(struct comparison_screen *comparison)
{
	if (comparison->is_made)
		diff__deinit(&comparison->diff);
	comparison->is_made = false;
	comparison->columns.len = comparison->scroll.count = 0;
}

static const char *text_of(struct comparison_screen *comparison, const struct column *column,
			   size_t row)
{
	struct diff_line line = { &comparison->diff, &comparison->diff.rows.items[row] };
	struct cell cell = column->read(column, &line, &comparison->scratch);

	strbuf__clear(&comparison->text);
	cell__format(&cell, false, &comparison->text);
	return strbuf__text(&comparison->text);
}

static void make_columns(struct comparison_screen *comparison)
{
	const struct diff *diff = &comparison->diff;

	diff__add_figures(diff, (diff->method == DIFF_COST ? DIFF_COSTS : DIFF_SHARES) | DIFF_NOISE,
			  &comparison->columns);
	diff__add_keys(diff, &comparison->columns);
	vec__for_each(column, &comparison->columns) {
		size_t rows = column->is_text ? MIN(diff->rows.len, MEASURED_ROWS) : diff->rows.len;

		column->width = strlen(column->heading);
		for (size_t row = 0; row < rows; row++)
			column->width = MAX(column->width,
					    text__width(text_of(comparison, column, row)));
	}
}

static void refresh(struct screen *screen)
{
	struct comparison_screen *comparison = (struct comparison_screen *)screen;
	const struct browser *browser = screen->browser;
	const struct compared_runs *compared = browser->options->compared;
	const struct profile_event *event = table__event(browser->table);
	struct view view = browser->table->view;

	view.with_call_trees = false;
	forget(comparison);
	compared_runs__match_names(compared, &view);
	array__for_each(side, compared->profiles)
		vec__for_each(profile, side)
			if (profile__counterpart(*profile, event) == NO_HANDLE)
				return;
	diff__init(&comparison->diff, compared, view, event);
	comparison->is_made = true;
	comparison->scroll.count = comparison->diff.rows.len;
	make_columns(comparison);
}

/* The text of @row under the key of @kind; NULL without such a key. */
static const char *key_of(const struct comparison_screen *comparison, size_t row,
			  enum key_kind kind)
{
	const struct sort_order *order = &comparison->screen.browser->view.order;
	const struct cell *cells = comparison->diff.rows.items[row].cells;

	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i]->kind == kind && cells[i].kind == CELL_TEXT)
			return cells[i].text;
	return NULL;
}

/* The heaviest function of the newer recording that @row stands for, or NO_HANDLE. */
static uint32_t function_of(const struct comparison_screen *comparison, size_t row)
{
	const struct table *table = comparison->diff.tables[AFTER];
	const char *name = key_of(comparison, row, KEY_FUNCTION),
		   *dso = key_of(comparison, row, KEY_DSO);

	for (size_t i = 0; name && i < table->ranking.len; i++) {
		uint32_t site = table->rows.items[table->ranking.items[i]].site;
		uint32_t handle = profile__site(table->profile, site)->function;
		const struct function *function = profile__function(table->profile, handle);

		if (!strcmp(function->lasting_name, name) &&
		    (!dso || !strcmp(function->dso_name, dso)))
			return handle;
	}
	return NO_HANDLE;
}

/* By its text, since a row may be of a function that only the older recording has. */
static bool row_matches(const struct screen *screen, size_t row)
{
	const struct comparison_screen *comparison = (const struct comparison_screen *)screen;

	return pattern__matches_function(&screen->browser->search.pattern,
					 key_of(comparison, row, KEY_FUNCTION),
					 key_of(comparison, row, KEY_DSO),
					 key_of(comparison, row, KEY_FILE));
}

/* The last column takes what is left, and on a narrow screen the others give way to it. */
static void write_cell(const struct comparison_screen *comparison, struct pen *pen,
		       const struct column *column, enum style style, const char *text)
{
	bool is_wide = pen->end >= WIDE_SCREEN;
	int width = (int)column->width;

	pen->x += is_wide || column->is_text ? GAP : 1;
	if (!column->is_text) {
		pen__printf(pen, style, "%*s", width, text);
		return;
	}
	width = column == vec__last(&comparison->columns) ? pen__room(pen) :
							    MIN(width, pen__room(pen) / 3);

	int start = pen->x;

	pen__name(pen, style, text, width);
	pen->x = start + width;
}

static void draw_row(struct comparison_screen *comparison, struct pen *pen, size_t row)
{
	static const enum style verdicts[] = { STYLE_WARM, STYLE_FAINT, STYLE_HOT };
	int verdict = diff__verdict(&comparison->diff, &comparison->diff.rows.items[row]);
	enum style names = row_matches(&comparison->screen, row) ? STYLE_MATCH : STYLE_PLAIN;

	vec__for_each(column, &comparison->columns)
		write_cell(comparison, pen, column, column->is_text ? names : verdicts[verdict + 1],
			   text_of(comparison, column, row));
}

static void draw(struct screen *screen, struct area area)
{
	struct comparison_screen *comparison = (struct comparison_screen *)screen;
	struct scroll *scroll = &comparison->scroll;
	struct area list = area__below(area, HEADING_ROWS);

	scroll__fit(scroll, list);
	screen->function = scroll->count ? function_of(comparison, scroll->selected) : NO_HANDLE;
	if (!comparison->is_made) {
		paint__notice(
			area,
			"Not every recording has samples of this event. Tab goes to the next.");
		return;
	}

	AUTO_FREE char *total = diff__describe_total(&comparison->diff);
	struct pen pen = pen__on_row(area, 0, false);

	pen__printf(&pen, STYLE_PLAIN, " %s", total);
	pen = pen__on_row(area, 1, false);
	vec__for_each(column, &comparison->columns)
		write_cell(comparison, &pen, column, STYLE_STRONG, column->heading);
	for (size_t row = scroll->top; row < MIN(scroll->count, scroll->top + scroll->page);
	     row++) {
		pen = pen__on_row(list, (int)(row - scroll->top), row == scroll->selected);
		draw_row(comparison, &pen, row);
	}
	if (!scroll->count)
		paint__no_samples(screen->browser, list);
}

static void draw_status(struct screen *screen, struct pen *pen)
{
	pen__write_right(pen, STYLE_FAINT, "  * beyond noise, ~ within ");
	pen__describe_function(pen, screen->browser, screen->function);
}

static void find(struct screen *screen, int step)
{
	if (!screen__seek(screen, step, row_matches))
		browser__say(screen->browser, "No row matches");
}

static void deinit(struct screen *screen)
{
	struct comparison_screen *comparison = (struct comparison_screen *)screen;

	forget(comparison);
	vec__free(&comparison->columns);
	strbuf__deinit(&comparison->scratch);
	strbuf__deinit(&comparison->text);
}

static const struct key_binding bindings[] = {
	{ { KEY_ENTER, 'm' }, NULL, "list what can be done here", screen__offer_actions, NULL },
	{ { 's' }, "sort", "choose the sort keys", sorter__open, NULL },
	{ { 'S' },
	  "children",
	  "compare self costs, or with children",
	  screen__toggle_children,
	  screen__can_have_children },
	{ .run = NULL },
};

static const struct screen_type type = {
	.title = "Comparison",
	.bindings = bindings,
	.click_key = KEY_ENTER,
	.refresh = refresh,
	.draw = draw,
	.draw_status = draw_status,
	.find = find,
	.deinit = deinit,
};

void comparison__open(struct browser *browser)
{
	struct comparison_screen *comparison = OPEN_SCREEN(browser, &type,
							   struct comparison_screen);

	comparison->screen.scroll = &comparison->scroll;
}
