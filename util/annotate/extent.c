#include "util/annotate/extent.h"

#include <ctype.h>

#include "util/base/shorten.h"

enum { TAB_WIDTH = 8, LONGEST_FUNCTION = 20000 };

struct indented {
	size_t indent;
	const char *text; /* after the indentation */
	char last; /* its last character that is not blank; 0 if there is none */
};

static struct indented line_at(const struct source_file *file, uint32_t number)
{
	struct indented line = { 0, file->lines.items[number - 1], 0 };

	for (; *line.text == ' ' || *line.text == '\t'; line.text++)
		line.indent += *line.text == '\t' ? TAB_WIDTH - line.indent % TAB_WIDTH : 1;
	for (const char *at = line.text; *at; at++)
		line.last = isspace((unsigned char)*at) ? line.last : *at;
	return line;
}

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

/* Blanks, directives, labels and the end of a long heading may be indented in any way. */
static bool tells_nothing(struct indented line)
{
	const char *after_word = line.text;

	while (is_in_word(*after_word))
		after_word++;
	return !line.last || strchr("#{)", *line.text) ||
	       (!line.indent && after_word[0] == ':' && after_word[1] != ':' && line.last == ':' &&
		strncmp(line.text, "else", 4) && strncmp(line.text, "try", 3));
}

/* "find" for "std::map<int, long>::find<int>", and "feed" for "Parser.feed". */
static char *last_word(const char *function)
{
	SCOPED(strbuf) struct strbuf least = { 0 };

	shorten_to_least(&least, function, "");

	const char *name = strbuf__text(&least);
	size_t end = strlen(name), start;

	while (end && !is_in_word(name[end - 1]))
		end--;
	for (start = end; start && is_in_word(name[start - 1]);)
		start--;
	return mem__printf("%.*s", (int)(end - start), name + start);
}

static bool names_function(const char *text, const char *word)
{
	for (const char *at = text; *word && (at = strstr(at, word)); at++) {
		const char *after = at + strlen(word);

		after += strspn(after, " ");
		if ((at == text || !is_in_word(at[-1])) && *after && strchr("(<[", *after))
			return true;
	}
	return false;
}

/* What is indented under @heading, and the brace that closes it. */
static uint32_t last_line_of(const struct source_file *file, uint32_t heading)
{
	struct indented first = line_at(file, heading);
	uint32_t last = heading;

	for (uint32_t number = heading + 1; first.last != '}' && number <= file->lines.len;
	     number++) {
		struct indented line = line_at(file, number);

		if (*line.text == '}' && line.indent == first.indent)
			return number;
		if (*line.text == '{' && line.last == '}' && line.indent == first.indent)
			return number;
		if (tells_nothing(line))
			continue;
		if (line.indent <= first.indent)
			break;
		last = number;
	}
	return last;
}

/* The heading is among the lines above that are ever less indented. */
struct line_range source_file__extent(const struct source_file *file, uint32_t line,
				      const char *function)
{
	AUTO_FREE char *word = last_word(function);
	size_t limit = line && line <= file->lines.len ? line_at(file, line).indent + 1 : 0;

	for (uint32_t number = line; number && limit && line - number < LONGEST_FUNCTION;
	     number--) {
		struct indented above = line_at(file, number);

		if (tells_nothing(above) || *above.text == '}' || above.indent >= limit)
			continue;
		if (above.last != ';' && names_function(above.text, word)) {
			uint32_t last = last_line_of(file, number);

			if (last >= line && last > number)
				return (struct line_range){ number, last };
		}
		limit = above.indent;
	}
	return (struct line_range){ line, line };
}
