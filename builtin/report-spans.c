#include "builtin/report-spans.h"

#include <inttypes.h>

#include "ui/stdio/console.h"
#include "ui/stdio/spans.h"
#include "util/event/made-up.h"
#include "util/profile/span-index.h"

enum { USUALLY_LISTED = 10, MOST_LISTED = 10000 };

struct error *option__spans(void *field, const char *value)
{
	uint64_t listed = USUALLY_LISTED;

	if (value)
		TRY(parse__number(value, MOST_LISTED, &listed));
	*(struct spans_request *)field = (struct spans_request){ true, listed };
	return NULL;
}

static bool is_span(const struct perf_event_attr *attr)
{
	return event_attr__made_up(attr, "") == MADE_UP_SPAN;
}

static struct error *summarise(struct span_summary *summary, struct session *session,
			       struct reader *reader)
{
	AUTO(intake) struct intake *intake = NULL;
	const struct profile_sample *sample;

	TRY(intake__new(session->profile, reader__header(reader), false, &session->selection,
			&intake));
	for (;;) {
		TRY(intake__read(intake, reader, &sample));
		if (!sample)
			return NULL;

		struct tally tally = { .key = { sample->event, sample->task,
						.values = sample->values } };

		if (filter__passes_tally(&session->filter, session->profile, &tally))
			span_summary__add(summary, session->profile, sample);
	}
}

static void explain_gaps(const struct span_summary *summary, const struct session *session)
{
	if (session->profile->lost_samples)
		feedback__warn(session->feedback,
			       "%" PRIu64
			       " records were lost, and with them some spans; those that were "
			       "open at the time count as unpaired; record with a larger -m",
			       session->profile->lost_samples);
	vec__for_each(kind, &summary->kinds)
		if (kind->cut_short)
			feedback__warn(
				session->feedback,
				"%" PRIu64
				" spans of %s are timed only until a tail call that probes cannot "
				"follow; take its caller as the span, or build with -fno-optimize-sibling-calls",
				kind->cut_short, kind->name);
}

struct error *session__report_spans(struct session *session, const struct spans_request *request,
				    bool json, const char *separator)
{
	SCOPED(span_summary) struct span_summary summary = { .most_listed = request->most_listed };

	if (!session__any_event(session, is_span))
		return error__new("--spans: " NO_SPANS_REMEDY);
	if (filter__picks_functions(&session->filter) || session->filter.parent)
		return error__new(
			"--spans does not go with filters on code; choose a span with --where span=NAME");
	session->profile = profile__new(session->dsos, session->srclines, 0, session->feedback);
	vec__for_each(reader, &session->readers)
		TRY(summarise(&summary, session, *reader));
	span_summary__finish(&summary, session->profile);
	if (json) {
		spans__print_json(&summary);
	} else {
		console__start_pager();
		spans__print(&summary, separator);
	}
	TRY(console__finish());
	explain_gaps(&summary, session);
	return NULL;
}
