#include "ui/tui/pages.h"

#include <inttypes.h>

#include "ui/stdio/header.h"
#include "ui/tui/activity.h"
#include "ui/tui/terminal.h"
#include "util/base/text.h"
#include "util/data/reader.h"
#include "util/profile/gaps.h"
#include "util/symbol/kinds.h"

/* A label in the margin, and text that is wrapped beside it. */
struct paragraph {
	const char *label, *text;
};

struct text_page {
	struct screen screen;
	struct screen_type type;
	struct scroll scroll; /* its lines are the places where the page can start */
	VEC(struct paragraph) paragraphs;
	int margin;
	struct arena arena;
};

static void add(struct text_page *page, const char *label, const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	page->margin = MAX(page->margin, (int)text__width(label));
	vec__push(&page->paragraphs,
		  (struct paragraph){
			  arena__strdup(&page->arena, label),
			  arena__strdup(&page->arena, text__printable(&scratch, text)) });
}

/* Returns how many lines there are in all. */
static int draw_from(const struct text_page *page, struct area area, int first)
{
	int line = 0;

	vec__for_each(paragraph, &page->paragraphs) {
		const char *rest = paragraph->text;

		do {
			struct pen pen = pen__on_row(area, line++ - first, false);
			int indent = page->margin ? page->margin + 3 : 1;

			if (rest == paragraph->text)
				pen__printf(&pen, STYLE_KEY, " %*s", page->margin,
					    paragraph->label);
			pen.x = area.x + indent;
			rest = pen__wrap(&pen, STYLE_PLAIN, rest, area.width - indent - 1);
		} while (*rest);
	}
	return line;
}

static void draw(struct screen *screen, struct area area)
{
	struct text_page *page = (struct text_page *)screen;
	int lines = draw_from(page, (struct area){ .width = area.width }, 0);

	page->scroll.count = MAX(lines - area.height, 0) + 1;
	scroll__fit(&page->scroll, area);
	page->scroll.area = (struct area){ 0 }; /* there is no line to click on */
	draw_from(page, area, (int)page->scroll.selected);
}

static void draw_status(struct screen *screen, struct pen *pen)
{
	if (screen->scroll->selected + 1 < screen->scroll->count)
		pen__printf(pen, STYLE_FAINT, "%s more", glyphs->down);
}

static void deinit(struct screen *screen)
{
	struct text_page *page = (struct text_page *)screen;

	vec__free(&page->paragraphs);
	arena__deinit(&page->arena);
}

static const struct key_binding bindings[] = {
	{ { 'q', KEY_ESCAPE, KEY_ENTER }, "back", "go back", screen__close, NULL },
	{ .run = NULL },
};

static struct text_page *open_page(struct browser *browser, const char *title)
{
	struct text_page *page = OPEN_SCREEN(browser, NULL, struct text_page);

	page->type = (struct screen_type){ .title = title,
					   .bindings = bindings,
					   .modal = true,
					   .draw = draw,
					   .draw_status = draw_status,
					   .deinit = deinit };
	page->screen.type = &page->type;
	page->screen.scroll = &page->scroll;
	return page;
}

static bool close_unless_bound(struct screen *screen, int key)
{
	if (screen__binding_of(screen, key))
		return false;
	screen__close(screen);
	return true;
}

void help__open(struct screen *about)
{
	struct text_page *page = open_page(about->browser, "Help");
	const struct key_binding *tables[MOST_BINDING_TABLES];
	SCOPED(strbuf) struct strbuf names = { 0 };

	page->type.take_key = close_unless_bound;
	screen__binding_tables(about, tables);
	for (const struct key_binding **table = tables; *table; table++) {
		for (const struct key_binding *binding = *table; binding->run; binding++) {
			strbuf__clear(&names);
			array__for_each(key, binding->keys) {
				if (*key && screen__binding_of(about, *key) == binding) {
					strbuf__puts(&names, names.len ? " " : "");
					keys__name(*key, &names);
				}
			}
			if (names.len)
				add(page, strbuf__text(&names), binding->help);
		}
		if (table[1])
			add(page, "", "");
	}
}

void headers__open(struct browser *browser)
{
	struct text_page *page = open_page(browser, "Header");
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (size_t i = 0; stream && i < browser->options->reader_count; i++)
		header__write(reader__header(browser->options->readers[i]), stream);
	if (stream)
		fclose(stream);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *colon = strstr(line, " : ");

		if (colon) {
			*colon = '\0';
			add(page, line + strlen("# "), colon + 2 + strspn(colon + 2, " "));
		} else if (!strcmp(line, "#")) {
			add(page, "", "");
		}
	}
}

void gaps__open(struct browser *browser)
{
	struct text_page *page = open_page(browser, "Unresolved");
	SCOPED(gaps)
	struct gaps gaps = profile__event_gaps(browser->profile, browser->view.event,
					       view__naming_detail(&browser->view));
	SCOPED(words) struct words warnings = { 0 };

	vec__for_each(gap, &gaps)
		add(page, arena__printf(&page->arena, "%.2f%%", gap->percent),
		    arena__printf(&page->arena, "of samples %s", gap->text));
	activity__warnings(&warnings);
	vec__for_each(warning, &warnings)
		add(page, "warning", *warning);
	if (!page->paragraphs.len)
		add(page, "", "Every sample has a name and a whole stack, and none was lost.");
}

void details__open(struct browser *browser, uint32_t handle)
{
	const struct function *function = profile__function(browser->profile, handle);
	struct dso *dso = profile__dso(browser->profile, function->dso);
	struct text_page *page = open_page(browser, "Full name");
	const char *explanation;

	add(page, function->inlined ? "Inlined" : "Function",
	    function->mangled ? dso__signature(dso, function->mangled) : function->name);
	if (function->mangled && strcmp(function->mangled, function->name))
		add(page, "Symbol", function->mangled);
	if (function->symbol && !dso__traits(dso)->generated)
		add(page, "Address",
		    arena__printf(&page->arena, "%#" PRIx64 ", %" PRIu64 " bytes",
				  function->symbol->start,
				  function->symbol->end - function->symbol->start));
	if (!dso)
		return;
	add(page, "File", dso__path(dso));
	if (dso__build_id(dso)->size)
		add(page, "Build id", build_id__text(dso__build_id(dso)).hex);
	if (dso__trouble(dso, &explanation) != DSO_FINE)
		add(page, "Note", explanation);
	if (dso__doubt(dso))
		add(page, "Unverified", dso__doubt(dso));
}

static void notice__open(struct browser *browser, const char *text)
{
	strbuf__clear(&browser->message);
	add(open_page(browser, "Notice"), "", text);
}

void browser__report(struct browser *browser, struct error *error)
{
	if (error && (int)strlen(error__message(error)) >= terminal__width())
		notice__open(browser, error__message(error));
	else if (error)
		browser__say(browser, "%s", error__message(error));
	error__free(error);
}
