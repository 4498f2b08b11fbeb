#include "util/base/words.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

#include "util/base/file.h"
#include "util/base/text.h"

/* Adds what lies before @end, without blanks around it. Returns where the next word starts. */
static const char *add_word(struct words *words, const char *text, const char *end)
{
	const char *next = *end ? end + 1 : end;

	while (text < end && isspace((unsigned char)*text))
		text++;
	while (text < end && isspace((unsigned char)end[-1]))
		end--;
	if (text < end)
		vec__push(words, mem__strndup(text, end - text));
	return next;
}

void words__split(struct words *words, const char *text, const char *separators)
{
	while (*text)
		text = add_word(words, text, text + strcspn(text, separators));
}

/* Where a bracket is never closed, as in "operator<", the first comma ends the item after all. */
static const char *end_of_item(const char *text)
{
	const char *at = text;
	size_t depth = 0;

	for (; *at && (depth || *at != ','); at++)
		if (strchr("<(", *at))
			depth++;
		else if (strchr(">)", *at) && depth)
			depth--;
	return depth ? strchrnul(text, ',') : at;
}

void words__split_list(struct words *words, const char *text)
{
	while (*text)
		text = add_word(words, text, end_of_item(text));
}

static struct error *add_lines(struct words *words, const char *path)
{
	enum { LARGEST_LIST = 16 << 20 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC); /* perhaps a shell's pipe */
	SCOPED(strbuf) struct strbuf text = { 0 };
	size_t before = words->len;

	if (fd < 0)
		return error__system(errno, "%s", path);
	TRY(file__read_fd(fd, path, LARGEST_LIST, &text));
	if (strlen(strbuf__text(&text)) != text.len)
		return error__new("%s is not plain text; save it as UTF-8", path);
	words__split(words, text__after_bom(text.items), "\r\n");
	return words->len > before ? NULL : error__new("%s lists nothing", path);
}

struct error *words__read_list(struct words *words, const char *text)
{
	SCOPED(words) struct words items = { 0 };

	words__split_list(&items, text);
	vec__for_each(item, &items) {
		if (text__starts_with(*item, "file://"))
			TRY(add_lines(words, *item + strlen("file://")));
		else
			vec__push(words, TAKE(*item));
	}
	return NULL;
}

bool words__contain(const struct words *words, const char *word)
{
	vec__for_each(each, words)
		if (!strcmp(*each, word))
			return true;
	return false;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void words__sort(struct words *words)
{
	vec__sort(words, by_text);
}

void words__deinit(struct words *words)
{
	vec__for_each(word, words)
		free(*word);
	vec__free(words);
}
