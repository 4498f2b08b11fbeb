/* What the commands that read recordings share: their options, and the way to a profile. */
#pragma once

#include "builtin/command.h"
#include "util/profile/filter.h"
#include "util/profile/intake.h"

/*
 *	SCOPED(session) struct session session = { 0 };
 *	...parse the options into it...
 *	TRY(session__open(&session));
 *	TRY(session__read(&session, PROFILE_STACKS));
 */
struct session {
	struct string_vec inputs;
	bool force;
	struct selection selection;
	struct filter filter;
	struct symbol_config symbol_config;
	struct srcline_config srcline_config;
	bool no_inline;
	struct feedback *feedback; /* the console's, unless set before the session is opened */

	VEC(struct reader *) readers; /* one for each input */
	struct dsos *dsos;
	struct srcline_chain *srclines;
	struct profile *profile;
};

/* Groups whose fields lie in a struct session. The last is all the others together. */
extern const struct option_spec input_options[], filter_options[], naming_options[];
extern const struct option_spec session_options[];

/* Makes the dsos and the source-line chain: all that a session with no inputs needs. */
struct error *session__prepare(struct session *session);

/* Prepares the session, and opens its inputs: by default a piped standard input, or perf.data. */
struct error *session__open(struct session *session);

/* Reads all inputs into one profile with @detail, and with whatever else the filter needs. */
struct error *session__read(struct session *session, int detail);

/* Whether any event of an opened session records its callers. */
bool session__has_stacks(const struct session *session);

/* PROFILE_INLINES, unless the user turned them off. */
static inline int session__inlines(const struct session *session)
{
	return session->no_inline ? 0 : PROFILE_INLINES;
}

void session__deinit(struct session *session);
