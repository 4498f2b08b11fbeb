#include "builtin/interface.h"

#include <errno.h>

#include "ui/tui/activity.h"
#include "ui/tui/terminal.h"
#include "util/base/clock.h"

#define FIRST_READING (60 * NSEC_PER_MSEC)
#define READING_BETWEEN_KEYS (25 * NSEC_PER_MSEC)
#define LEAST_READING_BETWEEN_UPDATES (250 * NSEC_PER_MSEC)

#define ARG(...) OPTION_FIELD(struct interface, __VA_ARGS__)

const struct option_spec interface_options[] = {
	{ 0, "stdio", NULL, "print text", ARG(stdio) },
	{ 0, "tui", NULL, "browse (default on a terminal)", ARG(tui) },
	{ 0 },
};

static struct error *no_tui(void)
{
	return error__new(
		"this profiler was built without the TUI, which needs S-Lang; use --stdio");
}

struct error *interface__choose(struct interface *interface, struct session *session)
{
	if (interface->stdio && interface->tui)
		return error__new("choose either --stdio or --tui");
	if (!HAVE_TUI)
		return interface->tui ? no_tui() : NULL;
	if (interface->tui)
		TRY(terminal__check());
	else if (!interface->stdio)
		interface->tui = succeeded(terminal__check());
	if (interface->tui)
		session->feedback = activity__feedback();
	return NULL;
}

/* Reads for @duration, or until a key is typed. */
static struct error *read_awhile(struct session *session, uint64_t duration)
{
	uint64_t end = clock__now() + duration;
	struct error *error;

	activity__hide_progress(true);
	do
		error = session__read_until(session, clock__now() + READING_BETWEEN_KEYS);
	while (!error && !session__has_read_all(session) && clock__now() < end &&
	       !terminal__has_keys());
	activity__hide_progress(false);
	return error;
}

/* Updates come ever more seldom as they take longer, so that most of the time goes to reading. */
static struct error *browse_while_reading(struct session *session, struct browser *browser,
					  enum browser_outcome *outcome)
{
	while (!session__has_read_all(session)) {
		uint64_t start = clock__now();

		browser__show_part(browser, session__share_read(session));
		*outcome = browser__catch_up(browser);
		if (*outcome != BROWSER_WANTS_MORE)
			break;
		TRY(read_awhile(session,
				MIN(MAX(4 * (clock__now() - start), LEAST_READING_BETWEEN_UPDATES),
				    5 * NSEC_PER_SEC)));
	}
	if (*outcome != BROWSER_LEFT)
		browser__show_whole(browser);
	return NULL;
}

/* --own-code rewrites the stacks when all have been read. */
static struct error *start_reading(struct session *session, int detail, bool opens_early)
{
	session__begin_reading(session, detail | PROFILE_STACKS | PROFILE_TIMES |
						PROFILE_ATTRIBUTES | PROFILE_JUMPS);
	if (!opens_early || session->symbol_config.own_code)
		return session__read_until(session, NEVER);
	do
		TRY(session__read_until(session, clock__now() + FIRST_READING));
	while (!session__has_read_all(session) && !session->profile->tallies.len);
	return NULL;
}

static struct error *browse(struct session *session, int detail, struct browser_options *options,
			    browse_preparer *prepare, void *context)
{
	AUTO(error)
	struct error *error = session->profile ?
				      NULL :
				      start_reading(session, detail, options->opens_early);
	enum browser_outcome outcome = error ? BROWSER_HAS_ENOUGH : BROWSER_WANTS_MORE;
	bool is_partial = !error && session->reading;
	int cancelled_by = activity__end_reading();
	uint32_t function = NO_HANDLE;

	if (error && error__code(error) != ECANCELED)
		return TAKE(error);
	if (cancelled_by == 'q')
		return NULL;
	if (!is_partial)
		TRY(session__check_view(session, &options->view));
	options->readers = (const struct reader *const *)session->readers.items;
	options->reader_count = session->readers.len;
	if (prepare)
		TRY(prepare(context, options, &function));

	AUTO(browser) struct browser *browser = browser__new(session->profile, options);

	if (function != NO_HANDLE)
		TRY(browser__start_with(browser, function));
	if (is_partial) {
		TRY(browse_while_reading(session, browser, &outcome));
		if (outcome == BROWSER_LEFT)
			return NULL;
		TRY(session__check_view(session, &options->view));
	}
	if (outcome == BROWSER_HAS_ENOUGH)
		feedback__warn(session->feedback,
			       "the reading was stopped, so later samples are missing");
	while (browser__step(browser, -1, -1))
		;
	return NULL;
}

struct error *session__browse(struct session *session, int detail, struct browser_options *options,
			      browse_preparer *prepare, void *context)
{
	if (!HAVE_TUI)
		return no_tui();
	TRY(activity__start());

	struct error *error = browse(session, detail, options, prepare, context);

	activity__stop();
	return error;
}
