/* Keys, from the bytes that a terminal sends. */
#pragma once

#include "util/base/strbuf.h"

/* Any other key is its byte. */
enum key {
	KEY_NONE = 0,
	KEY_TAB = '\t',
	KEY_ENTER = '\r',
	KEY_ESCAPE = '\033',
	KEY_BACKSPACE = 127,
	KEY_UP = 256,
	KEY_DOWN,
	KEY_RIGHT,
	KEY_LEFT,
	KEY_HOME,
	KEY_END,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_BACKTAB,
	KEY_F1,
	/* The mouse. The first three are of its left button. */
	KEY_CLICK,
	KEY_DRAG,
	KEY_RELEASE,
	KEY_WHEEL_UP,
	KEY_WHEEL_DOWN,
};

/* Where the mouse is, from 0. */
struct position {
	int x, y;
};

static inline bool key_is_mouse(int key)
{
	return key >= KEY_CLICK;
}

#define KEY_CONTROL(letter) ((letter)&0x1f)

/* Whether @input is only the start of a key's bytes, so that the rest is worth a short wait. */
bool keys__incomplete(const struct strbuf *input);

/* Removes the first key from @input; an unknown one is KEY_NONE. The mouse sets @spot. */
int keys__take(struct strbuf *input, struct position *spot);

/* Appends the key as help shows it. */
void keys__name(int key, struct strbuf *out);
