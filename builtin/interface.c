#include "builtin/interface.h"

#include <errno.h>

#include "ui/tui/activity.h"
#include "ui/tui/terminal.h"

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

static struct error *browse(struct session *session, int detail, struct browser_options *options,
			    browse_preparer *prepare, void *context)
{
	AUTO(error)
	struct error *error = session->profile ?
				      NULL :
				      session__read(session,
						    detail | PROFILE_STACKS | PROFILE_TIMES |
							    PROFILE_ATTRIBUTES | PROFILE_JUMPS);
	int cancelled_by = activity__end_reading();
	uint32_t function = NO_HANDLE;

	if (error && error__code(error) != ECANCELED)
		return TAKE(error);
	if (cancelled_by == 'q')
		return NULL;
	TRY(session__check_view(session, &options->view));
	options->readers = (const struct reader *const *)session->readers.items;
	options->reader_count = session->readers.len;
	if (prepare)
		TRY(prepare(context, options, &function));

	AUTO(browser) struct browser *browser = browser__new(session->profile, options);

	if (function != NO_HANDLE)
		TRY(browser__start_with(browser, function));
	if (error)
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
