#include "ui/tui/keys.h"

#include <stdio.h>

#include "util/base/cleanup.h"

/* Terminals that lack xterm's newer report of the mouse send this, and three bytes. */
#define OLD_MOUSE "\033[M"
enum { OLD_MOUSE_LENGTH = 6 };

/* A sequence is ESC, then [ or O, then one of the endings. Terminals differ, so all are known. */
static const struct named_key {
	int key;
	const char *name;
	const char *endings[3];
} named_keys[] = {
	{ KEY_UP, "Up", { "A" } },
	{ KEY_DOWN, "Down", { "B" } },
	{ KEY_RIGHT, "Right", { "C" } },
	{ KEY_LEFT, "Left", { "D" } },
	{ KEY_HOME, "Home", { "H", "1~", "7~" } },
	{ KEY_END, "End", { "F", "4~", "8~" } },
	{ KEY_PAGE_UP, "PgUp", { "5~" } },
	{ KEY_PAGE_DOWN, "PgDn", { "6~" } },
	{ KEY_BACKTAB, "Shift-Tab", { "Z" } },
	{ KEY_F1, "F1", { "P", "11~" } },
	{ KEY_TAB, "Tab", { NULL } },
	{ KEY_ENTER, "Enter", { "M" } },
	{ KEY_ESCAPE, "Esc", { NULL } },
	{ KEY_BACKSPACE, "Backspace", { NULL } },
	{ ' ', "Space", { NULL } },
};

/* The length of the escape sequence that starts @input: 0 for none, SIZE_MAX if unfinished. */
static size_t sequence_length(const struct strbuf *input)
{
	if (!input->len || input->items[0] != KEY_ESCAPE)
		return 0;
	if (input->len > 1 && input->items[1] != '[' && input->items[1] != 'O')
		return 0;
	if (input->len >= strlen(OLD_MOUSE) && !memcmp(input->items, OLD_MOUSE, strlen(OLD_MOUSE)))
		return input->len < OLD_MOUSE_LENGTH ? SIZE_MAX : OLD_MOUSE_LENGTH;
	for (size_t at = 2; at < input->len; at++)
		if (input->items[at] >= '@')
			return at + 1;
	return SIZE_MAX;
}

bool keys__incomplete(const struct strbuf *input)
{
	return sequence_length(input) == SIZE_MAX;
}

static int key_ending_in(const char *text, size_t length)
{
	array__for_each(named, named_keys)
		array__for_each(ending, named->endings)
			if (*ending && strlen(*ending) == length && !memcmp(*ending, text, length))
				return named->key;
	return KEY_NONE;
}

static int key_of_button(int button)
{
	enum { MODIFIERS = 4 | 8 | 16 };

	switch (button & ~MODIFIERS) {
	case 0:
		return KEY_CLICK;
	case 3:
		return KEY_RELEASE;
	case 32:
		return KEY_DRAG;
	case 64:
		return KEY_WHEEL_UP;
	case 65:
		return KEY_WHEEL_DOWN;
	default:
		return KEY_NONE;
	}
}

/* The mouse's report is "<BUTTON;X;Y", then M, or m for a release. */
static int key_of_sequence(const char *bytes, size_t length, struct position *spot)
{
	AUTO_FREE char *text = mem__strndup(bytes, length);
	const unsigned char *old = (const unsigned char *)bytes + strlen(OLD_MOUSE);
	int button, x, y;
	char ending;

	if (!strncmp(text, OLD_MOUSE, strlen(OLD_MOUSE))) {
		*spot = (struct position){ old[1] - '!', old[2] - '!' };
		return key_of_button(old[0] - ' ');
	}
	if (sscanf(text, "\033[<%5d;%5d;%5d%c", &button, &x, &y, &ending) != 4)
		return key_ending_in(bytes + 2, length - 2);
	*spot = (struct position){ x - 1, y - 1 };
	return ending == 'm' ? KEY_RELEASE : key_of_button(button);
}

int keys__take(struct strbuf *input, struct position *spot)
{
	size_t length = sequence_length(input);
	int key;

	if (!input->len)
		return KEY_NONE;
	if (length && length != SIZE_MAX) {
		key = key_of_sequence(input->items, length, spot);
	} else {
		length = 1;
		key = (unsigned char)input->items[0];
	}
	input->len -= length;
	memmove(input->items, input->items + length, input->len);
	if (key == '\n')
		return KEY_ENTER;
	return key == '\b' ? KEY_BACKSPACE : key;
}

void keys__name(int key, struct strbuf *out)
{
	array__for_each(named, named_keys) {
		if (named->key == key) {
			strbuf__puts(out, named->name);
			return;
		}
	}
	strbuf__putc(out, (char)key);
}
