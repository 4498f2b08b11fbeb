/* What the SVG and HTML exporters share. */
#pragma once

#include <stdio.h>

/* Writes the first @length bytes of printable @text so that they stay text, in an attribute too. */
static inline void markup__write(const char *text, size_t length, FILE *out)
{
	for (; length && *text; text++, length--) {
		if (*text == '&' || *text == '<' || *text == '>' || *text == '"' || *text == '\'')
			fprintf(out, "&#%d;", *text);
		else
			putc(*text, out);
	}
}
