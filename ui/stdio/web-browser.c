#include "ui/stdio/web-browser.h"

#include "util/base/parse.h"
#include "util/base/subprocess.h"

/* $BROWSER is a list of commands with colons between, in which %s may stand for the file. */
struct error *web_browser__open(const char *path)
{
	SCOPED(words) struct words choices = { 0 }, command = { 0 };
	AUTO_VEC struct string_vec argv = { 0 };
	AUTO_FREE char *absolute = realpath(path, NULL);
	struct subprocess browser;

	words__split(&choices, getenv("BROWSER") ?: "", ":");
	words__split(&command, choices.len ? choices.items[0] : "xdg-open", " ");
	vec__for_each(word, &command)
		if (strcmp(*word, "%s") || !argv.len)
			vec__push(&argv, *word);
	vec__push(&argv, absolute ?: path);
	vec__push(&argv, NULL);

	struct error *error = subprocess__start(&browser, argv.items, 0);

	if (!error && subprocess__wait(&browser))
		error = error__new("%s failed", argv.items[0]);
	return error__wrap(error,
			   "%s is written, but you will have to open it yourself, or set BROWSER",
			   path);
}
