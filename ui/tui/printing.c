#include "ui/tui/printing.h"

#include <errno.h>
#include <fcntl.h>

#include "ui/tui/pages.h"
#include "ui/tui/terminal.h"
#include "util/base/file.h"

enum { LEAST_WIDTH = 160, SPARE_ROWS = 100, MOST_FILES = 10000 };

/* Draws @screen on an area in which its whole list fits, and leaves the user's place as it was. */
static void capture(struct screen *screen, struct strbuf *text)
{
	struct scroll none = { 0 }, *scroll = screen->scroll ?: &none, place = *scroll;

	paint__start_capture();
	screen->type->draw(screen, (struct area){ 0, 0, MAX(terminal__width(), LEAST_WIDTH),
						  (int)place.count + SPARE_ROWS });
	paint__end_capture(text);
	*scroll = place;
}

static struct error *save(struct browser *browser, const struct strbuf *text)
{
	for (int number = 0;; number++) {
		AUTO_FREE char *name = mem__printf("perf.hist.%d", number);
		AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (fd < 0 && errno == EEXIST && number < MOST_FILES)
			continue;
		if (fd < 0)
			return error__new("cannot create %s: %s", name, strerror(errno));
		TRY(file__write_all(fd, name, text->items, text->len));
		browser__say(browser, "%s was written", name);
		return NULL;
	}
}

void screen__print(struct screen *screen)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	capture(screen, &text);
	browser__report(screen->browser, save(screen->browser, &text));
}
