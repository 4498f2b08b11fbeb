/* What the commands that read recordings share: their options, and the way to a profile. */
#pragma once

#include "builtin/command.h"
#include "util/profile/reading.h"
#include "util/profile/table.h"

/*
 *	SCOPED(session) struct session session = { 0 };
 *	...parse the options into it...
 *	TRY(session__open(&session));
 *	TRY(session__read(&session, PROFILE_STACKS));
 */
struct session {
	struct string_vec inputs;
	struct selection selection;
	struct filter filter;
	struct string_vec conditions; /* as typed: they can name a recording's own fields */
	const char *sort; /* likewise */
	struct symbol_config symbol_config;
	struct srcline_config srcline_config;
	bool no_inline;
	struct feedback *feedback; /* the console's, unless set before the session is opened */

	struct words files; /* all that are read; an input may be a folder or a pattern */
	VEC(struct reader *) readers; /* one for each file */
	struct trace_fields fields;
	struct dsos *dsos;
	struct srcline_chain *srclines;
	struct profile *profile;
	struct reading *reading; /* of the first input that is not wholly in the profile; or NULL */
	size_t inputs_read;
};

/* Groups whose fields lie in a struct session. The last has the others, and the filters. */
extern const struct option_spec input_options[], naming_options[];
extern const struct option_spec session_options[];

/* A group whose field is a selection's @counted. */
extern const struct option_spec counting_options[];

/* For a view's @relative, and for its @metric. */
option_parser option__percentage, option__latency;

/* For a whole struct session. */
option_parser option__hide_idle;

/* Opens the session's inputs: by default a piped standard input, or perf.data. */
struct error *session__open(struct session *session);

/* Reads all inputs into one profile with @detail, and with whatever else the filter needs. */
struct error *session__read(struct session *session, int detail);

/* The same in steps: the second reads until about @deadline, and is called until all is read. */
void session__begin_reading(struct session *session, int detail);
struct error *session__read_until(struct session *session, uint64_t deadline);

static inline bool session__has_read_all(const struct session *session)
{
	return session->inputs_read >= session->inputs.len;
}

/* From 0 to 1; or negative, if an input is a pipe. */
double session__share_read(const struct session *session);

/* Reads one more input as the inputs were read, into a profile for the caller to free. */
struct error *session__read_another(struct session *session, const char *path,
				    struct profile **profile);

/*
 * Gives @view the session's filter, inlines and sort keys, or else @default_keys. Call it before
 * reading, so that the attributes that those keys need are read.
 */
struct error *session__complete_view(struct session *session, struct view *view,
				     const char *default_keys);

/* The events that @names mean, or if there are none, all that have samples. */
struct error *session__choose_events(const struct session *session, const struct string_vec *names,
				     struct u32_vec *events);

/* Fails if the profile that was read cannot give @view. */
struct error *session__check_view(const struct session *session, const struct view *view);

/* Fails if writing to @path would destroy a recording that the session has opened. */
struct error *session__check_output(const struct session *session, const char *path);

/* Whether any event of an opened session passes @test. */
bool session__any_event(const struct session *session,
			bool (*test)(const struct perf_event_attr *attr));

/* PROFILE_INLINES, unless the user turned them off. */
static inline int session__inlines(const struct session *session)
{
	return session->no_inline ? 0 : PROFILE_INLINES;
}

void session__deinit(struct session *session);
