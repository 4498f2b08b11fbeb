#include "ui/tui/code-draw.h"

#include <inttypes.h>

#include "ui/tui/chrome.h"
#include "util/base/text.h"
#include "util/symbol/kinds.h"

enum { SHARE_WIDTH = 8, PERIOD_WIDTH = 13, ARROW_WIDTH = 3, NUMBER_WIDTH = 5, WIDE_SCREEN = 100 };

/* A jump, as two of the screen's lines. */
struct arrow {
	size_t from, to;
	bool shown;
};

size_t code__line_of(const struct code_screen *code, uint32_t index)
{
	size_t line = 0;

	while (line + 1 < code->lines.len &&
	       (code->lines.items[line] == NO_HANDLE || code->lines.items[line] < index))
		line++;
	return line;
}

static int share_width(const struct code_screen *code)
{
	return code->style.unit == SHOW_PERIOD ? PERIOD_WIDTH : SHARE_WIDTH;
}

static void write_figure(const struct code_screen *code, struct pen *pen,
			 const struct weight *weight, double percent)
{
	enum style style = style_of_share(percent);
	int width = share_width(code);

	if (!weight->samples)
		pen->x += width;
	else if (code->style.unit == SHOW_PERCENT)
		pen__printf(pen, style, "%*.2f", width, percent);
	else
		pen__printf(pen, style, "%*" PRIu64, width,
			    code->style.unit == SHOW_SAMPLES ? weight->samples : weight->period);
}

static void write_shares(const struct code_screen *code, struct pen *pen, const struct weight *own,
			 const struct weight *inclusive)
{
	if (code->annotation->has_calls)
		write_figure(code, pen, inclusive,
			     annotation__inclusive_percent(code->annotation, inclusive));
	write_figure(code, pen, own, annotation__percent(code->annotation, own));
	pen__printf(pen, STYLE_FAINT, " %s", glyphs->vertical);
}

static const char *shifted(const struct code_screen *code, const char *text)
{
	return text + text__prefix_within(text, code->shift);
}

/* The selected jump; or at a target, the last jump to it, which in a loop is the one back. */
static struct arrow find_arrow(const struct code_screen *code)
{
	const struct listing_line *listing = code->annotation->listing.items;
	uint32_t selected = code->lines.items[code->scroll.selected], from = selected;

	if (listing[selected].jump == NO_HANDLE && listing[selected].jumps_here)
		for (from = code->annotation->listing.len - 1; listing[from].jump != selected;)
			from--;
	if (code->style.no_arrows || listing[from].jump == NO_HANDLE)
		return (struct arrow){ 0 };
	return (struct arrow){ code__line_of(code, from), code__line_of(code, listing[from].jump),
			       true };
}

static void write_arrow(struct pen *pen, const struct arrow *arrow, size_t line)
{
	size_t top = MIN(arrow->from, arrow->to), bottom = MAX(arrow->from, arrow->to);
	int end = pen->x + ARROW_WIDTH;

	if (arrow->shown && (line == top || line == bottom))
		pen__printf(pen, STYLE_KEY, "%s%s%s",
			    line == top ? glyphs->top_left : glyphs->bottom_left,
			    glyphs->horizontal,
			    line == arrow->to ? glyphs->pointer : glyphs->horizontal);
	else if (arrow->shown && line > top && line < bottom)
		pen__write(pen, STYLE_KEY, glyphs->vertical);
	pen->x = end;
}

static const char *flow_mark(const struct code_screen *code, const struct listing_line *line)
{
	if (line->jump != NO_HANDLE)
		return &code->annotation->listing.items[line->jump] > line ? glyphs->down :
									     glyphs->up;
	return line->callee ? glyphs->out : " ";
}

static uint64_t shown_address(const struct code_screen *code, const struct listing_line *line)
{
	uint64_t start = dso__shown_address(code->subject.dso, code->subject.start);

	return line->address - (code->style.offsets ? start : 0);
}

static void write_line_number(const struct code_screen *code, struct pen *pen, uint32_t line,
			      int width)
{
	if (code->style.no_line_numbers)
		pen->x += width + 2;
	else
		pen__printf(pen, STYLE_FAINT, "%*u  ", width, line);
}

static void write_listing_line(const struct code_screen *code, struct pen *pen,
			       const struct listing_line *line, int address_width)
{
	if (line->kind == LISTING_LABEL) {
		pen__name(pen, STYLE_STRONG, line->text, pen__room(pen));
	} else if (line->kind == LISTING_SOURCE) {
		write_line_number(code, pen, line->line, address_width);
		pen->x++;
		pen__write(pen, STYLE_SOURCE, shifted(code, line->text + strspn(line->text, " ")));
	} else {
		if (line->file && line->weight.samples &&
		    pen__room(pen) >= WIDE_SCREEN - SHARE_WIDTH) {
			AUTO_FREE char *place = mem__printf(" %s:%u ", text__basename(line->file),
							    line->line);

			pen__write_right(pen, STYLE_FAINT, place);
		}
		pen__printf(pen, line->jumps_here ? STYLE_PLAIN : STYLE_ADDRESS, "%*" PRIx64 "%s",
			    address_width, shown_address(code, line), line->jumps_here ? ":" : " ");
		pen__printf(pen, STYLE_KEY, "%s ", flow_mark(code, line));
		pen__write(pen,
			   style_of_share(annotation__percent(code->annotation, &line->weight)),
			   shifted(code, line->text));
	}
}

/* Where room is short it loses its line number. It may cut source short, but no instruction. */
static void write_origin(struct pen *pen, const struct listing_line *line, int address_width)
{
	const char *origin = line->origin;
	AUTO_FREE char *whole = mem__printf("  %s ", origin);
	AUTO_FREE char *name = mem__printf("  %.*s ", (int)(strrchr(origin, ',') - origin), origin);
	int room = pen__room(pen) - address_width - (int)strlen(":  ") -
		   (int)text__width(line->text + strspn(line->text, " "));

	if ((int)text__width(whole) <= room)
		pen__write_right(pen, STYLE_FAINT, whole);
	else if ((int)text__width(name) <=
		 (line->kind == LISTING_SOURCE ? MAX(room, pen__room(pen) / 4) : room))
		pen__write_right(pen, STYLE_FAINT, name);
}

static void draw_listing(struct code_screen *code, struct area area)
{
	const struct scroll *scroll = &code->scroll;
	const struct listing_line *last = vec__last(&code->annotation->listing);
	int address_width = MAX(snprintf(NULL, 0, "%" PRIx64, shown_address(code, last)),
				NUMBER_WIDTH);
	struct arrow arrow = find_arrow(code);
	const struct listing_line *above = NULL;

	for (size_t i = scroll->top; i < MIN(scroll->count, scroll->top + scroll->page); i++) {
		const struct listing_line *line =
			&code->annotation->listing.items[code->lines.items[i]];
		struct pen pen = pen__on_row(area, (int)(i - scroll->top), i == scroll->selected);

		write_shares(code, &pen, &line->weight, &line->inclusive);
		write_arrow(&pen, &arrow, i);
		if (listing_line__shows_origin(line, above))
			write_origin(&pen, line, address_width);
		above = line;
		write_listing_line(code, &pen, line, address_width);
		code->cut_off |= pen.x > pen.end;
	}
}

static void draw_source(struct code_screen *code, struct area area)
{
	const struct source_line *source = code->annotation->source.items;
	const struct weight none = { 0 };
	const struct scroll *scroll = &code->scroll;

	for (size_t i = scroll->top; i < MIN(scroll->count, scroll->top + scroll->page); i++) {
		struct pen pen = pen__on_row(area, (int)(i - scroll->top), i == scroll->selected);
		bool is_break = code->lines.items[i] == NO_HANDLE;
		const struct source_line *line = &source[code->lines.items[i + is_break]];

		write_shares(code, &pen, is_break ? &none : &line->total,
			     is_break ? &none : &line->inclusive);
		pen.x++;
		if (is_break && line > source && line[-1].file == line->file) {
			pen__printf(&pen, STYLE_FAINT, "   %s", glyphs->ellipsis);
		} else if (is_break) {
			pen__name(&pen, STYLE_STRONG, line->file, pen__room(&pen));
		} else {
			write_line_number(code, &pen, line->line, NUMBER_WIDTH);
			pen__write(&pen,
				   style_of_share(
					   annotation__percent(code->annotation, &line->total)),
				   shifted(code, line->text ?: ""));
			code->cut_off |= pen.x > pen.end;
		}
	}
}

static char *describe_samples(const struct annotation *annotation)
{
	if (!annotation->has_calls)
		return mem__printf("  %s, %" PRIu64 " samples ", annotation->dso_name,
				   annotation->weight.samples);
	return mem__printf("  %s, %" PRIu64 " samples, %" PRIu64 " in total ", annotation->dso_name,
			   annotation->weight.samples, annotation->inclusive.samples);
}

/* Returns how many rows it took. */
static int draw_heading(const struct code_screen *code, struct area area)
{
	static const char *const units[] = { "Percent", "Samples", "Period" };
	const struct annotation *annotation = code->annotation;
	AUTO_FREE char *place = describe_samples(annotation);
	struct pen pen = pen__on_row(area, 0, false);
	int row = 1;

	if (annotation->has_calls)
		pen__printf(&pen, STYLE_STRONG, "%*s", share_width(code), "Total");
	pen__printf(&pen, STYLE_STRONG, "%*s", share_width(code), units[code->style.unit]);
	pen__printf(&pen, STYLE_FAINT, " %s ", glyphs->vertical);
	if ((int)text__width(place) < pen__room(&pen) * 2 / 3)
		pen__write_right(&pen, STYLE_FAINT, place);
	pen__name(&pen, STYLE_STRONG, code->name, pen__room(&pen));
	vec__for_each(note, &annotation->notes) {
		for (const char *rest = *note; *rest && row < area.height / 4;) {
			pen = pen__on_row(area, row++, false);
			pen.x++;
			rest = pen__wrap(&pen, STYLE_WARNING, rest, pen__room(&pen));
		}
	}
	return row;
}

void code__draw(struct screen *screen, struct area area)
{
	struct code_screen *code = (struct code_screen *)screen;

	code->cut_off = false;
	if (code->failure) {
		paint__notice(area, error__message(code->failure));
		return;
	}
	if (!code->annotation) {
		paint__no_samples(screen->browser, area);
		return;
	}

	area = area__below(area, draw_heading(code, area));
	scroll__fit(&code->scroll, area);
	if (code->style.source_first)
		draw_source(code, area);
	else
		draw_listing(code, area);
}

void code__draw_status(struct screen *screen, struct pen *pen)
{
	const struct code_screen *code = (struct code_screen *)screen;
	const struct annotation *annotation = code->annotation;
	uint32_t index = annotation ? code->lines.items[code->scroll.selected] : NO_HANDLE;

	if (index == NO_HANDLE)
		return;
	if (code->style.source_first) {
		const struct source_line *line = &annotation->source.items[index];

		pen__printf(pen, STYLE_PLAIN, "%s:%u", text__basename(line->file), line->line);
		if (line->total.samples != line->self.samples)
			pen__printf(pen, STYLE_FAINT, "  %.2f%% here, the rest in what was inlined",
				    annotation__percent(annotation, &line->self));
		return;
	}

	const struct listing_line *line = &annotation->listing.items[index];
	const char *chain = line->chain;

	if (line->file)
		pen__printf(pen, STYLE_PLAIN, "%s:%u  ", text__basename(line->file), line->line);
	while (line->kind != LISTING_LABEL && !chain)
		line--;
	pen__name(pen, STYLE_FAINT, chain ?: line->text, pen__room(pen));
}
