#include "ui/tui/chrome.h"

#include <inttypes.h>

#include "ui/tui/strip.h"
#include "ui/tui/terminal.h"
#include "util/base/text.h"

enum { BOTTOM_ROWS = 2, LEAST_HEIGHT_FOR_TIMELINE = 12 };

static struct area whole_row(int y)
{
	return (struct area){ 0, y, terminal__width(), 1 };
}

static void put_count(struct strbuf *out, uint64_t count)
{
	if (count >= 1000)
		put_count(out, count / 1000);
	strbuf__printf(out, count >= 1000 ? ",%03" PRIu64 : "%" PRIu64, count % 1000);
}

static void put_event_number(struct strbuf *out, const struct browser *browser)
{
	uint32_t number = 0, count = 0;

	for (uint32_t event = 0; event < browser->profile->events.len; event++) {
		count += browser__offers_event(browser, event);
		number = event == browser->view.event ? count : number;
	}
	if (count > 1)
		strbuf__printf(out, " (%u/%u)", number, count);
}

static void put_samples(struct strbuf *out, const struct browser *browser, bool briefly)
{
	const struct profile *profile = browser->profile;
	const struct table *table = browser->table;

	if (browser->view.event >= profile->events.len) {
		strbuf__puts(out, "no samples");
		return;
	}

	const struct profile_event *event = &profile->events.items[browser->view.event];

	if (table->passed.samples != event->total.samples) {
		put_count(out, table->passed.samples);
		strbuf__puts(out, " of ");
	}
	put_count(out, event->total.samples);
	strbuf__puts(out, event->total.samples == 1 ? " sample" : " samples");
	if (!briefly)
		strbuf__printf(out, " of %s", event->name);
	put_event_number(out, browser);
	if (!briefly && table->metric->unit != UNIT_COUNT && !browser->options->live) {
		strbuf__puts(out, ", ");
		unit__format(table->metric->unit, (double)table__value(table, &table->passed), out);
	}
	if (profile->lost_samples)
		strbuf__printf(out, ", %" PRIu64 " lost", profile->lost_samples);
}

/* What does not fit is left out: first the event and its seconds, then zooms from the oldest. */
static void write_summary(struct pen *pen, const struct browser *browser)
{
	const struct zooms *zooms = &browser->zooms;
	SCOPED(strbuf) struct strbuf text = { 0 };

	for (size_t omitted = 0; omitted <= zooms->stack.len; omitted++) {
		strbuf__clear(&text);
		put_samples(&text, browser, omitted);
		for (size_t i = 0; i < zooms->stack.len; i++)
			strbuf__printf(&text, "%s%s", glyphs->separator,
				       i + 1 < omitted ? glyphs->ellipsis :
							 zooms->stack.items[i].label);
		if ((int)text__width(strbuf__text(&text)) <= pen__room(pen))
			break;
	}
	pen__write(pen, STYLE_BAR, strbuf__text(&text));
}

static void write_progress(struct pen *pen, const struct browser *browser)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	strbuf__puts(&text, " PARTIAL");
	if (browser->share_read >= 0)
		strbuf__printf(&text, " %d%%", (int)(100 * browser->share_read));
	strbuf__puts(&text, browser__escape_stops_reading(browser) ? "  Esc: stop here " : " ");
	pen__write_right(pen, STYLE_BAR, strbuf__text(&text));
}

static void draw_title(struct browser *browser, const struct screen *screen)
{
	struct pen pen = pen__on_row(whole_row(0), 0, false);

	paint__fill(whole_row(0), STYLE_BAR);
	if (browser->is_partial)
		write_progress(&pen, browser);
	if (browser->options->live)
		pen__write_right(&pen, STYLE_BAR,
				 browser->ended	 ? " ENDED " :
				 browser->paused ? " PAUSED " :
						   " live ");
	pen__printf(&pen, STYLE_BAR, " %s %s ", screen->type->title, glyphs->vertical);
	write_summary(&pen, browser);
}

struct area browser__draw_top(struct browser *browser)
{
	const struct screen *screen = *vec__last(&browser->screens);
	int top = 1;

	while (screen->type->overlay)
		screen = screen__below(screen);
	draw_title(browser, screen);
	browser->strip.area = (struct area){ 0 };
	if (browser__has_timeline(browser) && !screen->type->without_strip &&
	    terminal__height() >= LEAST_HEIGHT_FOR_TIMELINE)
		browser__draw_strip(browser, whole_row(top++));
	return (struct area){ 0, top, terminal__width(), terminal__height() - top - BOTTOM_ROWS };
}

void pen__describe_function(struct pen *pen, const struct browser *browser, uint32_t handle)
{
	if (handle == NO_HANDLE)
		return;

	const struct function *function = profile__function(browser->profile, handle);
	AUTO_FREE char *place = mem__printf("%s in %s", function__suffix(function),
					    function->dso_name);

	pen__name(pen, STYLE_PLAIN, function->name,
		  MAX(pen__room(pen) - (int)text__width(place), pen__room(pen) / 2));
	pen__write(pen, STYLE_FAINT, place);
}

static void write_key(struct browser *browser, struct pen *pen, const struct key_binding *binding)
{
	SCOPED(strbuf) struct strbuf name = { 0 };

	keys__name(binding->keys[0], &name);
	if ((int)(name.len + strlen(binding->label) + strlen("   ")) > pen__room(pen))
		return;

	int start = pen->x;

	pen__printf(pen, STYLE_KEY, " %s", strbuf__text(&name));
	pen__printf(pen, STYLE_PLAIN, " %s ", binding->label);
	vec__push(&browser->buttons, (struct key_button){ binding->keys[0], start, pen->x });
}

static void draw_key_bar(const struct screen *screen, struct pen *pen)
{
	const struct key_binding *tables[MOST_BINDING_TABLES];

	screen->browser->buttons.len = 0;
	if (screen__binding_of(screen, '?')) {
		pen__write_right(pen, STYLE_PLAIN, " help ");
		pen__write_right(pen, STYLE_KEY, "?");
		vec__push(&screen->browser->buttons,
			  (struct key_button){ '?', pen->end, terminal__width() });
	}
	screen__binding_tables(screen, tables);
	for (const struct key_binding **table = tables; *table; table++)
		for (const struct key_binding *binding = *table; binding->run; binding++)
			if (binding->label &&
			    screen__binding_of(screen, binding->keys[0]) == binding)
				write_key(screen->browser, pen, binding);
}

int browser__button_at(const struct browser *browser, struct position spot)
{
	vec__for_each(button, &browser->buttons)
		if (spot.y == terminal__height() - 1 && spot.x >= button->x && spot.x < button->end)
			return button->key;
	return KEY_NONE;
}

static void write_search(struct pen *pen, const struct browser *browser)
{
	AUTO_FREE char *text = mem__printf("  '%s' %.2f%% ", browser->search.text,
					   table__percent(browser->table, &browser->matched));

	pen__write_right(pen, STYLE_MATCH, text);
}

void browser__draw_bottom(struct browser *browser, struct screen *screen)
{
	int y = terminal__height() - BOTTOM_ROWS;

	if (y < 1)
		return;

	struct pen status = pen__on_row(whole_row(y), 0, false);
	struct pen keys = pen__on_row(whole_row(y + 1), 0, false);

	pen__write(&status, STYLE_PLAIN, " ");
	if (browser->search.text && !screen->type->modal && !browser->message.len)
		write_search(&status, browser);
	if (browser->message.len)
		pen__write(&status, STYLE_WARNING, strbuf__text(&browser->message));
	else if (screen->type->draw_status)
		screen->type->draw_status(screen, &status);
	else
		pen__describe_function(&status, browser, screen->function);
	draw_key_bar(screen, &keys);
}

void paint__notice(struct area area, const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *rest = text__printable(&scratch, text);

	for (int row = area.height / 2; *rest; row++) {
		struct pen pen = pen__on_row(area, row, false);

		pen.x += MAX(area.width - (int)text__width(rest), 0) / 2;
		rest = pen__wrap(&pen, STYLE_PLAIN, rest, area.width);
	}
}

void paint__no_samples(const struct browser *browser, struct area area)
{
	if (browser->zooms.stack.len)
		paint__notice(area, "No samples match. Esc undoes the last zoom.");
	else if (browser->options->live && !browser->ended)
		paint__notice(area, "Waiting for samples.");
	else
		paint__notice(area, "There are no samples to show.");
}
