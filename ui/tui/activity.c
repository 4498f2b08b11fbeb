#include "ui/tui/activity.h"

#include <stdatomic.h>

#include "ui/stdio/console.h"
#include "ui/tui/paint.h"
#include "ui/tui/terminal.h"
#include "util/base/clock.h"
#include "util/base/lock.h"
#include "util/base/text.h"

#define PROGRESS_INTERVAL (100 * NSEC_PER_MSEC)

enum { BAR_WIDTH = 20, MOST_WARNINGS = 100 };

static struct {
	atomic_bool started, hides_progress;
	pthread_mutex_t screen_lock, warnings_lock;
	struct words warnings;

	/* Guarded by the screen's lock. */
	bool reading;
	int cancelled_by;
	uint64_t next_draw; /* 0 while nothing is in progress */
} activity = {
	.screen_lock = PTHREAD_MUTEX_INITIALIZER,
	.warnings_lock = PTHREAD_MUTEX_INITIALIZER,
};

static void draw(const char *what, uint64_t done, uint64_t total)
{
	if (activity.reading)
		terminal__clear();

	struct area line = { 0, terminal__height() - 1, terminal__width(), 1 };
	struct pen pen = pen__on_row(line, 0, false);

	paint__fill(line, STYLE_PLAIN);
	pen__printf(&pen, STYLE_STRONG, " %s%s ", what, glyphs->ellipsis);
	if (total) {
		double share = MIN((double)done / (double)total, 1.0);
		int filled = (int)(share * BAR_WIDTH);

		pen__repeat(&pen, STYLE_KEY, glyphs->levels[LEVELS], filled);
		pen__repeat(&pen, STYLE_FAINT, glyphs->levels[1], BAR_WIDTH - filled);
		pen__printf(&pen, STYLE_PLAIN, " %3.0f%%", 100 * share);
	}
	if (activity.reading)
		pen__write_right(&pen, STYLE_FAINT, "Esc: stop here  q: quit ");
	terminal__flush(false);
}

static bool show_progress(UNUSED struct feedback *feedback, const char *what, uint64_t done,
			  uint64_t total)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	uint64_t now = clock__now();

	if (!activity.started)
		return feedback__progress(console__feedback(), what, done, total);
	if (activity.hides_progress || pthread_mutex_trylock(&activity.screen_lock))
		return true;
	if (!what || !activity.next_draw) {
		activity.next_draw = what ? now + PROGRESS_INTERVAL : 0;
	} else if (now >= activity.next_draw && activity.started) {
		activity.next_draw = now + PROGRESS_INTERVAL;
		draw(text__printable(&scratch, what), done, total);
		if (activity.reading && terminal__take_typed('q'))
			activity.cancelled_by = 'q';
		else if (activity.reading && terminal__take_typed(KEY_ESCAPE))
			activity.cancelled_by = KEY_ESCAPE;
	}

	bool go_on = !activity.reading || !activity.cancelled_by;

	pthread_mutex_unlock(&activity.screen_lock);
	return go_on;
}

static void keep_warning(UNUSED struct feedback *feedback, const char *message)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *printable = text__printable(&scratch, message);

	HOLD(&activity.warnings_lock);

	if (!activity.started)
		feedback__warn(console__feedback(), "%s", message);
	else if (activity.warnings.len < MOST_WARNINGS &&
		 !words__contain(&activity.warnings, printable))
		vec__push(&activity.warnings, mem__strdup(printable));
}

struct feedback *activity__feedback(void)
{
	static struct feedback feedback = { .warn = keep_warning, .progress = show_progress };

	return &feedback;
}

struct error *activity__start(void)
{
	feedback__progress_done(console__feedback());
	TRY(terminal__start());
	activity.started = activity.reading = true;
	activity__announce("Reading");
	return NULL;
}

int activity__end_reading(void)
{
	HOLD(&activity.screen_lock);

	activity.reading = false;
	return activity.cancelled_by;
}

void activity__hide_progress(bool hides)
{
	activity.hides_progress = hides;
}

void activity__stop(void)
{
	pthread_mutex_lock(&activity.screen_lock);
	activity.started = false;
	terminal__stop();
	pthread_mutex_unlock(&activity.screen_lock);

	HOLD(&activity.warnings_lock);

	vec__for_each(warning, &activity.warnings)
		feedback__warn(console__feedback(), "%s", *warning);
	words__deinit(&activity.warnings);
}

void activity__announce(const char *what)
{
	HOLD(&activity.screen_lock);

	draw(what, 0, 0);
}

void activity__warnings(struct words *warnings)
{
	HOLD(&activity.warnings_lock);

	vec__for_each(warning, &activity.warnings)
		vec__push(warnings, mem__strdup(*warning));
}

pthread_mutex_t *activity__screen_lock(void)
{
	return &activity.screen_lock;
}
