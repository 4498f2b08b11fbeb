/* Showing names that someone else chose. Text is UTF-8; call text__init() first. */
#pragma once

#include "util/base/strbuf.h"

void text__init(void);

static inline bool text__starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text__ends_with(const char *text, const char *suffix);

/* @text without the byte order mark that some editors put first. */
static inline const char *text__after_bom(const char *text)
{
	return text + (text__starts_with(text, "\xef\xbb\xbf") ? strlen("\xef\xbb\xbf") : 0);
}

/* What follows the last slash. */
const char *text__basename(const char *path);

/*
 * Appends @text with control characters and invalid UTF-8 spelled as \xNN. Every name from a
 * profiled program passes through here once on its way to any output.
 */
void text__escape(struct strbuf *out, const char *text);

/* @text if it needs no escaping, else its escaped form, which replaces what @scratch held. */
const char *text__printable(struct strbuf *scratch, const char *text);

/* The terminal columns that printable @text takes. */
size_t text__width(const char *text);

/* How many bytes of printable @text fit in @columns. */
size_t text__prefix_within(const char *text, size_t columns);

/* Appends printable @text, then spaces up to @columns. */
void text__pad(struct strbuf *out, const char *text, size_t columns);
