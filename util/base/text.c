#include "util/base/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <locale.h>
#include <wchar.h>

struct character {
	size_t size;
	int columns; /* negative if it must not be shown */
};

/* The portable build brings the locale along, in a folder beside the program. */
static void use_bundled_locale(void)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	/* By descriptor, because a colon would cut the folder's own name. */
	AUTO_CLOSE int folder = program ? open(dirname(program), O_PATH | O_CLOEXEC) : -1;
	AUTO_FREE char *path = mem__printf("/proc/self/fd/%d", folder);

	if (folder < 0 || getenv("LOCPATH"))
		return;
	setenv("LOCPATH", path, true);
	setlocale(LC_CTYPE, "C.UTF-8");
	unsetenv("LOCPATH");
}

void text__init(void)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		use_bundled_locale();
}

bool text__ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}

const char *text__basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* These are printable to the C library, but reorder the text around them. */
static bool overrides_direction(wchar_t wide)
{
	return (wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
}

static inline struct character first_character(const char *text)
{
	if (likely(*text >= ' ' && *text <= '~'))
		return (struct character){ .size = 1, .columns = 1 };

	mbstate_t state = { 0 };
	wchar_t wide;
	size_t size = mbrtowc(&wide, text, strnlen(text, MB_CUR_MAX), &state);

	if (size > MB_CUR_MAX || overrides_direction(wide))
		return (struct character){ .size = 1, .columns = -1 };
	return (struct character){ .size = size, .columns = wcwidth(wide) };
}

static size_t printable_span(const char *text)
{
	size_t span = 0;

	while (text[span]) {
		struct character character = first_character(text + span);

		if (character.columns < 0)
			break;
		span += character.size;
	}
	return span;
}

void text__escape(struct strbuf *out, const char *text)
{
	while (*text) {
		size_t span = printable_span(text);

		strbuf__add(out, text, span);
		text += span;
		if (*text)
			strbuf__printf(out, "\\x%02x", (unsigned char)*text++);
	}
}

const char *text__printable(struct strbuf *scratch, const char *text)
{
	if (!text[printable_span(text)])
		return text;
	strbuf__clear(scratch);
	text__escape(scratch, text);
	return strbuf__text(scratch);
}

size_t text__width(const char *text)
{
	size_t width = 0;

	while (*text) {
		struct character character = first_character(text);

		width += MAX(character.columns, 0);
		text += character.size;
	}
	return width;
}

size_t text__prefix_within(const char *text, size_t columns)
{
	size_t size = 0, width = 0;

	while (text[size]) {
		struct character character = first_character(text + size);

		width += MAX(character.columns, 0);
		if (width > columns)
			break;
		size += character.size;
	}
	return size;
}

void text__pad(struct strbuf *out, const char *text, size_t columns)
{
	size_t width = text__width(text);

	strbuf__puts(out, text);
	if (width < columns)
		strbuf__repeat(out, ' ', columns - width);
}
