/* The terminal outside the TUI: messages, a progress bar, colour and the pager. */
#pragma once

#include "util/base/feedback.h"

/* Warnings go to standard error; so does a progress bar, on a terminal and after a moment. */
struct feedback *console__feedback(void);

/* One line on standard error, with anything unprintable escaped. */
void console__say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Whether standard output was a terminal when we started, before any pager. */
bool console__is_terminal(void);

enum colour {
	COLOUR_NONE,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_BLUE,
	COLOUR_MAGENTA,
	COLOUR_BOLD,
	COLOUR_FAINT,
};

/* By default, colours are used on a terminal, unless NO_COLOR is set. */
enum colour_mode { COLOURS_AUTO, COLOURS_ALWAYS, COLOURS_NEVER };
void console__choose_colours(enum colour_mode mode);

/* The escape that switches to @colour; empty if colours are not used. */
const char *console__colour(enum colour colour);

/* perf's colours for a share: red from 5%, green from 0.5%. */
enum colour console__heat(double percent);

/* On a terminal, sends standard output through $PERF_PAGER, $PAGER or less. */
void console__start_pager(void);
void console__forgo_pager(void);

/* Flushes standard output and waits for the pager. Fails if any output was lost. */
struct error *console__finish(void);
