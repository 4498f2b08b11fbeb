#include "ui/tui/paint.h"

#define ENABLE_SLFUTURE_CONST
#include <slang.h>

#include "ui/stdio/console.h"
#include "util/base/shorten.h"
#include "util/base/text.h"

static const struct glyphs unicode = {
	"…", " › ", "▏", "─", "│", "┌", "┐",
	"└", "┘",   "↑", "↓", "→", "▸", { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	"▒", "┈",   "┬", "├", "┤",
};

static const struct glyphs ascii = {
	"..", " > ", "|", "-", "|", "+", "+",
	"+",  "+",   "^", "v", ">", ">", { " ", "_", ".", ",", ":", "=", "*", "%", "#" },
	"r",  "-",   "+", "[", "]",
};

const struct glyphs *glyphs = &ascii;

struct colour_pair {
	const char *text, *background; /* NULL for the terminal's own */
};

static const struct look {
	struct colour_pair basic;
	struct colour_pair rich; /* with 256 colours, if it differs */
	SLtt_Char_Type attributes;
	SLtt_Char_Type without_colour; /* more attributes */
} looks[] = {
	[STYLE_PLAIN] = { .attributes = 0 },
	[STYLE_STRONG] = { .attributes = SLTT_BOLD_MASK },
	[STYLE_FAINT] = { .rich = { "color244", NULL } },
	[STYLE_SELECTED] = { .attributes = SLTT_REV_MASK },
	[STYLE_BAR] = { { "lightgray", "blue" }, { "color231", "color24" }, 0, SLTT_REV_MASK },
	[STYLE_KEY] = { { "cyan", NULL }, { "color32", NULL }, .attributes = SLTT_BOLD_MASK },
	[STYLE_HOT] = { { "red", NULL }, .without_colour = SLTT_BOLD_MASK },
	[STYLE_WARM] = { .basic = { "green", NULL } },
	[STYLE_SOURCE] = { { "cyan", NULL }, .rich = { "color32", NULL } },
	[STYLE_ADDRESS] = { { "magenta", NULL }, .rich = { "color244", NULL } },
	[STYLE_WARNING] = { { "brown", NULL }, { "color166", NULL }, 0, SLTT_BOLD_MASK },
	[STYLE_MATCH] = { { "magenta", NULL },
			  { "color164", NULL },
			  SLTT_BOLD_MASK,
			  SLTT_ULINE_MASK },
	[STYLE_RUNNING] = { { "green", NULL }, .rich = { "color34", NULL } },
	[STYLE_RUNNABLE] = { { "brown", NULL }, .rich = { "color172", NULL } },
	[STYLE_BLOCKED] = { { "blue", NULL }, .rich = { "color68", NULL } },
	[STYLE_SPAN] = { { "magenta", NULL }, .rich = { "color134", NULL } },
	[STYLE_FLAME_KERNEL] = { { "black", "cyan" }, .rich = { "color16", "color110" } },
	[STYLE_FLAME_INLINED] = { { "black", "green" }, .rich = { "color16", "color151" } },
	[STYLE_FLAME_UNKNOWN] = { { "black", "lightgray" }, .rich = { "color16", "color250" } },
	[STYLE_FLAME_MATCH] = { { "black", "magenta" },
				{ "color16", "color177" },
				0,
				SLTT_BOLD_MASK | SLTT_ULINE_MASK },
	[STYLE_FLAME] = { { "black", "brown" }, .rich = { "color16", "color215" } },
	{ { "black", "red" }, .rich = { "color16", "color209" } },
	{ { "black", "brown" }, .rich = { "color16", "color222" } },
	{ { "black", "red" }, .rich = { "color16", "color216" } },
};

_Static_assert(ARRAY_SIZE(looks) == STYLE_FLAME + FLAME_SHADES, "each style has a look");

static bool locale_is_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	array__for_each(variable, variables) {
		const char *locale = getenv(*variable);

		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

void paint__init(void)
{
	bool rich = SLtt_tgetnum("Co") >= 256;

	glyphs = locale_is_utf8() ? &unicode : &ascii;
	SLtt_Use_Ansi_Colors = SLtt_Use_Ansi_Colors && *console__colour(COLOUR_RED);
	array__for_each(look, looks) {
		const struct colour_pair *colours = rich && look->rich.text ? &look->rich :
									      &look->basic;
		int style = (int)(look - looks);

		SLtt_set_color(style, NULL, (char *)colours->text ?: "default",
			       (char *)colours->background ?: "default");
		SLtt_add_color_attribute(style, look->attributes);
		SLtt_set_mono(style, NULL, look->attributes | look->without_colour);
	}
}

struct piece {
	int x, y;
	char *text;
};

static struct {
	bool is_on;
	VEC(struct piece) pieces;
} capture;

void paint__start_capture(void)
{
	capture.is_on = true;
}

static int in_reading_order(const void *a, const void *b)
{
	const struct piece *left = a, *right = b;

	return COMPARE(left->y, right->y) ?: COMPARE(left->x, right->x);
}

static void end_line(struct strbuf *lines)
{
	while (lines->len && *vec__last(lines) == ' ')
		lines->len--;
	strbuf__putc(lines, '\n');
}

void paint__end_capture(struct strbuf *lines)
{
	int x = 0;

	vec__sort(&capture.pieces, in_reading_order);
	vec__for_each(piece, &capture.pieces) {
		strbuf__repeat(lines, ' ', MAX(piece->x - x, 0));
		strbuf__puts(lines, piece->text);
		x = piece->x + (int)text__width(piece->text);
		free(piece->text);
		if (piece == vec__last(&capture.pieces) || piece[1].y != piece->y) {
			end_line(lines);
			x = 0;
		}
	}
	vec__free(&capture.pieces);
	capture.is_on = false;
}

void paint__fill(struct area area, enum style style)
{
	SLsmg_set_color(style);
	if (area.width > 0 && area.height > 0 && !capture.is_on)
		SLsmg_fill_region(area.y, area.x, area.height, area.width, ' ');
}

static void draw_rule(struct area area, int row, const char *left, const char *title,
		      const char *right)
{
	struct pen pen = pen__on_row(area, row, false);

	pen__write_right(&pen, STYLE_FAINT, right);
	pen__write(&pen, STYLE_FAINT, left);
	if (title)
		pen__printf(&pen, STYLE_STRONG, " %s ", title);
	pen__repeat(&pen, STYLE_FAINT, glyphs->horizontal, pen__room(&pen));
}

struct area paint__box(struct area area, const char *title)
{
	paint__fill(area, STYLE_PLAIN);
	draw_rule(area, 0, glyphs->top_left, title, glyphs->top_right);
	for (int row = 1; row < area.height - 1; row++) {
		struct pen pen = pen__on_row(area, row, false);

		pen__write_right(&pen, STYLE_FAINT, glyphs->vertical);
		pen__write(&pen, STYLE_FAINT, glyphs->vertical);
	}
	draw_rule(area, area.height - 1, glyphs->bottom_left, NULL, glyphs->bottom_right);
	return (struct area){ area.x + 1, area.y + 1, area.width - 2, area.height - 2 };
}

struct area paint__centred_box(struct area area, int width, size_t rows, const char *title)
{
	struct area box = { .width = MIN(width + 2, area.width),
			    .height = MIN((int)rows + 2, area.height) };

	box.x = area.x + (area.width - box.width) / 2;
	box.y = area.y + (area.height - box.height) / 3;
	return paint__box(box, title);
}

const char *glyph_of_level(double part)
{
	return glyphs->levels[part > 0 ? 1 + (int)(MIN(part, 1.0) * (LEVELS - 2) + 0.5) : 0];
}

enum style style_of_share(double percent)
{
	enum colour heat = console__heat(percent);

	return heat == COLOUR_RED ? STYLE_HOT : heat == COLOUR_GREEN ? STYLE_WARM : STYLE_PLAIN;
}

struct pen pen__on_row(struct area area, int row, bool selected)
{
	bool inside = row >= 0 && row < area.height;

	if (inside && selected)
		paint__fill((struct area){ area.x, area.y + row, area.width, 1 }, STYLE_SELECTED);
	return (struct pen){ area.x, area.y + row, area.x + (inside ? area.width : 0), selected };
}

void pen__write(struct pen *pen, enum style style, const char *text)
{
	if (!pen__room(pen))
		return;

	size_t length = text__prefix_within(text, pen__room(pen));

	if (!capture.is_on) {
		SLsmg_gotorc(pen->y, pen->x);
		SLsmg_set_color(pen->selected ? STYLE_SELECTED : style);
		SLsmg_write_nchars(text, length);
	} else if (length) {
		vec__push(&capture.pieces,
			  (struct piece){ pen->x, pen->y, mem__strndup(text, length) });
	}
	pen->x += (int)text__width(text);
}

void pen__printf(struct pen *pen, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);

	pen__write(pen, style, text);
}

void pen__repeat(struct pen *pen, enum style style, const char *glyph, int count)
{
	while (count-- > 0)
		pen__write(pen, style, glyph);
}

void pen__name(struct pen *pen, enum style style, const char *name, int columns)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	shorten(&text, name, MAX(MIN(columns, pen__room(pen)), 0), glyphs->ellipsis);
	pen__write(pen, style, strbuf__text(&text));
}

const char *pen__wrap(struct pen *pen, enum style style, const char *text, int columns)
{
	size_t length = text__prefix_within(text, MAX(columns, 2));
	const char *space = memrchr(text + length / 2, ' ', length - length / 2);

	if (text[length] && space)
		length = space - text + 1;
	pen__printf(pen, style, "%.*s", (int)length, text);
	return text + length;
}

void pen__write_right(struct pen *pen, enum style style, const char *text)
{
	struct pen right = *pen;

	right.x = pen->end - (int)text__width(text);
	if (right.x < pen->x)
		return;
	pen->end = right.x;
	pen__write(&right, style, text);
}

void pen__percent(struct pen *pen, double percent)
{
	pen__printf(pen, percent ? style_of_share(percent) : STYLE_FAINT, "%*.2f%%",
		    PERCENT_WIDTH - 1, percent);
}
