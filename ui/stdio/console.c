#include "ui/stdio/console.h"

#include <errno.h>
#include <signal.h>

#include "util/base/clock.h"
#include "util/base/lock.h"
#include "util/base/parse.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"

#define PROGRESS_DELAY (400 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL (100 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 30 };

static struct subprocess pager;
static bool forgoes_pager;
static enum colour_mode colour_mode;
static int terminal_fd = -1; /* standard output, while the pager has its place */

static pthread_mutex_t bar_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	uint64_t next_draw; /* 0 while nothing is in progress */
	bool visible;
} bar;

static void erase_bar(void)
{
	if (bar.visible)
		fputs(ERASE_LINE, stderr);
	bar.visible = false;
}

static void draw_bar(const char *activity, uint64_t done, uint64_t total)
{
	SCOPED(strbuf) struct strbuf line = { 0 };

	text__escape(&line, activity);
	if (total) {
		double share = MIN((double)done / (double)total, 1.0);
		size_t filled = (size_t)(share * BAR_WIDTH);

		strbuf__puts(&line, " [");
		strbuf__repeat(&line, '#', filled);
		strbuf__repeat(&line, '.', BAR_WIDTH - filled);
		strbuf__printf(&line, "] %3.0f%%", 100 * share);
	}
	fprintf(stderr, ERASE_LINE "%s", strbuf__text(&line));
	bar.visible = true;
}

static bool show_progress(UNUSED struct feedback *feedback, const char *activity, uint64_t done,
			  uint64_t total)
{
	uint64_t now = clock__now();

	HOLD(&bar_lock);

	if (!activity) {
		erase_bar();
		bar.next_draw = 0;
	} else if (!bar.next_draw) {
		bar.next_draw = now + PROGRESS_DELAY;
	} else if (now >= bar.next_draw) {
		bar.next_draw = now + PROGRESS_INTERVAL;
		if (!pager.pid && isatty(STDERR_FILENO))
			draw_bar(activity, done, total);
	}
	return true;
}

static void show_warning(UNUSED struct feedback *feedback, const char *message)
{
	console__say("warning: %s", message);
}

struct feedback *console__feedback(void)
{
	static struct feedback feedback = { .warn = show_warning, .progress = show_progress };

	return &feedback;
}

void console__say(const char *format, ...)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);

	HOLD(&bar_lock);

	erase_bar();
	fprintf(stderr, "%s\n", text__printable(&scratch, message));
}

bool console__is_terminal(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = isatty(STDOUT_FILENO);
	return answer;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

void console__choose_colours(enum colour_mode mode)
{
	colour_mode = mode;
}

const char *console__colour(enum colour colour)
{
	static const char *const escapes[] = {
		[COLOUR_NONE] = "\033[m",      [COLOUR_RED] = "\033[31m",
		[COLOUR_GREEN] = "\033[32m",   [COLOUR_BLUE] = "\033[34m",
		[COLOUR_MAGENTA] = "\033[35m", [COLOUR_BOLD] = "\033[1m",
		[COLOUR_FAINT] = "\033[2m",
	};

	if (colour_mode != COLOURS_AUTO)
		return colour_mode == COLOURS_ALWAYS ? escapes[colour] : "";
	return console__is_terminal() && !is_set("NO_COLOR") ? escapes[colour] : "";
}

enum colour console__heat(double percent)
{
	if (percent >= 5)
		return COLOUR_RED;
	return percent >= 0.5 ? COLOUR_GREEN : COLOUR_NONE;
}

void console__forgo_pager(void)
{
	forgoes_pager = true;
}

void console__start_pager(void)
{
	const char *command = getenv("PERF_PAGER") ?: getenv("PAGER") ?: "less";
	SCOPED(words) struct words argv = { 0 };

	words__split(&argv, command, " \t");
	if (pager.pid || forgoes_pager || !argv.len || !console__is_terminal())
		return;
	vec__push(&argv, NULL);
	/* Quit if one screen suffices, pass colours, do not fold lines, leave the text behind. */
	setenv("LESS", "FRSX", false);
	feedback__progress_done(console__feedback());
	if (!succeeded(subprocess__start(&pager, (const char **)argv.items, SUBPROCESS_PIPE_INPUT)))
		return;
	/* The pager owns the terminal until the user leaves it, so we must outlive it. */
	signal(SIGPIPE, SIG_IGN);
	fflush(stdout);
	terminal_fd = dup(STDOUT_FILENO);
	dup2(pager.input, STDOUT_FILENO);
}

struct error *console__finish(void)
{
	bool lost = fflush(stdout) || ferror(stdout);
	int code = errno;

	clearerr(stdout);
	if (!pager.pid)
		return lost ? error__system(code, "cannot write the output") : NULL;
	/* Leaving the pager early loses output on purpose. */
	dup2(terminal_fd, STDOUT_FILENO);
	cleanup__close(&terminal_fd);
	subprocess__wait(&pager);
	return NULL;
}
