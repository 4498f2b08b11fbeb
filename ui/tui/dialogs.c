#include "ui/tui/dialogs.h"

#include "util/base/text.h"

enum { LONGEST_ANSWER = 1000, WIDEST_MENU = 72 };

struct prompt {
	struct screen screen;
	const char *question;
	void (*accept)(struct screen *screen, const char *answer);
	struct strbuf answer;
};

static void draw_nothing(UNUSED struct screen *screen, UNUSED struct area area)
{
}

static void prompt__draw_status(struct screen *screen, struct pen *pen)
{
	struct prompt *prompt = (struct prompt *)screen;
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	pen__printf(pen, STYLE_STRONG, "%s: ", prompt->question);
	pen__name(pen, STYLE_PLAIN, text__printable(&scratch, strbuf__text(&prompt->answer)),
		  pen__room(pen) - 1);
	pen__write(pen, STYLE_SELECTED, " ");
}

static bool prompt__take_key(struct screen *screen, int key)
{
	struct strbuf *answer = &((struct prompt *)screen)->answer;

	if (key == KEY_BACKSPACE) {
		while (answer->len && (answer->items[--answer->len] & 0xc0) == 0x80)
			; /* all the bytes of one character */
	} else if (key == KEY_CONTROL('U')) {
		strbuf__clear(answer);
	} else if (key >= ' ' && key <= UINT8_MAX && answer->len < LONGEST_ANSWER) {
		strbuf__putc(answer, (char)key);
	}
	return false;
}

static void prompt__accept(struct screen *screen)
{
	struct prompt *prompt = (struct prompt *)screen;
	void (*accept)(struct screen *, const char *) = prompt->accept;
	SCOPED(strbuf) struct strbuf answer = { 0 };
	struct screen *below = screen__below(screen);

	text__escape(&answer, strbuf__text(&prompt->answer));
	screen__close(screen);
	accept(below, strbuf__text(&answer));
}

static void prompt__deinit(struct screen *screen)
{
	strbuf__deinit(&((struct prompt *)screen)->answer);
}

static const struct screen_type prompt_type = {
	.bindings =
		(const struct key_binding[]){
			{ { KEY_ENTER }, "accept", "use the text", prompt__accept, NULL },
			{ { KEY_ESCAPE }, "cancel", "change nothing", screen__close, NULL },
			{ .run = NULL },
		},
	.modal = true,
	.overlay = true,
	.draw = draw_nothing,
	.draw_status = prompt__draw_status,
	.take_key = prompt__take_key,
	.deinit = prompt__deinit,
};

void prompt__open(struct browser *browser, const char *question,
		  void (*accept)(struct screen *screen, const char *answer))
{
	struct prompt *prompt = OPEN_SCREEN(browser, &prompt_type, struct prompt);

	prompt->question = question;
	prompt->accept = accept;
}

struct choice {
	int key;
	const char *label;
	char *name;
};

struct menu {
	struct screen screen;
	struct scroll scroll;
	VEC(struct choice) choices;
	int width;
};

void menu__add(struct menu *menu, int key, const char *label, const char *name)
{
	int width = (int)(strlen(" k    ") + strlen(label) + text__width(name));

	vec__push(&menu->choices, (struct choice){ key, label, mem__strdup(name) });
	menu->scroll.count++;
	menu->width = MIN(MAX(menu->width, width), WIDEST_MENU);
}

static void menu__draw(struct screen *screen, struct area area)
{
	struct menu *menu = (struct menu *)screen;

	area = paint__centred_box(area, menu->width, menu->choices.len, NULL);
	scroll__fit(&menu->scroll, area);
	for (size_t i = menu->scroll.top; i < menu->choices.len; i++) {
		const struct choice *choice = &menu->choices.items[i];
		struct pen pen = pen__on_row(area, (int)(i - menu->scroll.top),
					     i == menu->scroll.selected);

		pen__printf(&pen, STYLE_KEY, " %c  ", choice->key);
		pen__printf(&pen, STYLE_PLAIN, "%s ", choice->label);
		pen__name(&pen, STYLE_PLAIN, choice->name, pen__room(&pen) - 1);
	}
}

static bool menu__take_key(struct screen *screen, int key)
{
	struct screen *below = screen__below(screen);

	vec__for_each(choice, &((struct menu *)screen)->choices) {
		if (choice->key == key) {
			screen__close(screen);
			screen__press(below, key);
			return true;
		}
	}
	return false;
}

static void menu__choose(struct screen *screen)
{
	const struct menu *menu = (struct menu *)screen;

	menu__take_key(screen, menu->choices.items[menu->scroll.selected].key);
}

static void menu__deinit(struct screen *screen)
{
	struct menu *menu = (struct menu *)screen;

	vec__for_each(choice, &menu->choices)
		free(choice->name);
	vec__free(&menu->choices);
}

static const struct screen_type menu_type = {
	.bindings =
		(const struct key_binding[]){
			{ { KEY_ENTER, KEY_RIGHT }, "choose", "do it", menu__choose, NULL },
			{ { KEY_ESCAPE, 'q', KEY_LEFT },
			  "cancel",
			  "do nothing",
			  screen__close,
			  NULL },
			{ .run = NULL },
		},
	.modal = true,
	.overlay = true,
	.click_key = KEY_ENTER,
	.draw = menu__draw,
	.take_key = menu__take_key,
	.deinit = menu__deinit,
};

struct menu *menu__open(struct browser *browser)
{
	struct menu *menu = OPEN_SCREEN(browser, &menu_type, struct menu);

	menu->screen.scroll = &menu->scroll;
	return menu;
}
