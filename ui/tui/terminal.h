/*
 * The terminal while the TUI has it. It is given back however we end: by returning, by exit(), or
 * by a signal; and for as long as we are suspended.
 */
#pragma once

#include "ui/tui/keys.h"
#include "util/base/error.h"

/* Fails, saying why, if standard output is not a terminal that can show the TUI. */
struct error *terminal__check(void);

struct error *terminal__start(void);
void terminal__stop(void);

/* Brings the screen's size up to date, and blanks it. */
void terminal__clear(void);

/* Shows what was drawn. If it @can_wait, not while keys are waiting. */
void terminal__flush(bool can_wait);

int terminal__width(void);
int terminal__height(void);

/*
 * The next key; or KEY_NONE if the screen needs drawing, @fd (or -1) is readable, or @timeout_ms
 * (or -1) has passed. A terminal that has gone away types Ctrl-C.
 */
int terminal__wait(int fd, int timeout_ms);

/* Where the mouse was at its last key. */
struct position terminal__mouse(void);

/* Returns whether the mouse is now ours. If not, the terminal selects text with it. */
bool terminal__toggle_mouse(void);

/* Whether @key has been typed and not yet taken. If so, it is taken, with all before it. */
bool terminal__take_typed(int key);

bool terminal__has_keys(void);

/* Whether what was drawn is not yet on the screen, or no longer is. */
bool terminal__needs_drawing(void);
