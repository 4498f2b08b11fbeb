#include "ui/tui/keys.h"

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

/* The length of the escape sequence that starts @input: 0 for none, SIZE_MAX if it is unfinished.
 */
static size_t sequence_length(const struct strbuf *input)
{
	if (!input->len || input->items[0] != KEY_ESCAPE)
		return 0;
	if (input->len > 1 && input->items[1] != '[' && input->items[1] != 'O')
		return 0;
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

int keys__take(struct strbuf *input)
{
	size_t length = sequence_length(input);
	int key;

	if (!input->len)
		return KEY_NONE;
	if (length && length != SIZE_MAX) {
		key = key_ending_in(input->items + 2, length - 2);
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
