#include "builtin/session.h"

#include <poll.h>
#include <sys/stat.h>

#include "ui/stdio/console.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/data/branch.h"
#include "util/data/series.h"
#include "util/event/name.h"
#include "util/profile/hardware-attributes.h"
#include "util/profile/own-code.h"

/* A script's standard input is often a pipe that has nothing to give. */
static const char *default_input(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;
	bool piped = !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);

	return piped && poll(&input, 1, -1) > 0 && input.revents & POLLIN ? "-" : "perf.data";
}

static bool has_cpus(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_CPU;
}

static bool has_data_addresses(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_ADDR;
}

static struct error *check_counted(const struct session *session)
{
	enum counted counted = session->selection.counted;

	if (counted == COUNT_BRANCHES && !session__any_event(session, event_attr__has_branches))
		return error__new("the samples have no branches; record with -b");
	if (counted == COUNT_WEIGHTS && !session__any_event(session, has_data_addresses))
		return error__new(NO_DATA_ADDRESSES);
	return NULL;
}

static struct error *expand_inputs(struct session *session)
{
	if (!session->inputs.len)
		vec__push(&session->inputs, default_input());
	vec__for_each(input, &session->inputs)
		TRY(series__expand(*input, &session->files));
	session->inputs.len = 0;
	vec__for_each(file, &session->files)
		vec__push(&session->inputs, *file);
	return NULL;
}

struct error *session__open(struct session *session)
{
	if (session->filter.needs_parent && !session->filter.parent)
		return error__new("--exclude-other needs --parent");
	if (!session->feedback)
		session->feedback = console__feedback();
	session->dsos = dsos__new(&session->symbol_config, session->feedback);
	TRY(srcline_chain__new(&session->srcline_config, session->feedback, &session->srclines));
	TRY(expand_inputs(session));
	vec__for_each(input, &session->inputs)
		TRY(reader__open(*input, session->feedback, vec__extend(&session->readers, 1)));
	TRY(check_counted(session));
	if (session->symbol_config.own_code && !session__any_event(session, event_attr__has_stacks))
		return error__new("--own-code: the samples have no callers; record with -g");
	if (session->selection.cpus.len && !session__any_event(session, has_cpus))
		return error__new("--cpu: %s", attribute__named("cpu")->remedy);
	vec__for_each(reader, &session->readers)
		trace_fields__add(&session->fields, reader__header(*reader));
	vec__for_each(text, &session->conditions)
		TRY(error__wrap(filter__add_condition(&session->filter, *text, &session->fields),
				"--where"));
	vec__for_each(condition, &session->filter.conditions)
		attribute_list__add(&session->selection.attributes, condition->attribute);
	return NULL;
}

static void warn_of_unsampled(const struct session *session, const struct reader *reader)
{
	AUTO_FREE char *unsampled = coverage__explain_unsampled(&reader__header(reader)->coverage);

	if (unsampled)
		feedback__warn(session->feedback, "%s", unsampled);
}

void session__begin_reading(struct session *session, int detail)
{
	if (session->filter.parent || session->selection.hides_idle ||
	    session->symbol_config.own_code)
		detail |= PROFILE_STACKS;
	session->profile = profile__new(session->dsos, session->srclines, detail,
					session->feedback);
}

struct error *session__read_until(struct session *session, uint64_t deadline)
{
	for (; !session__has_read_all(session); session->inputs_read++) {
		struct reader *reader = session->readers.items[session->inputs_read];

		if (!session->reading)
			TRY(reading__new(session->profile, reader, &session->selection,
					 &session->reading));
		TRY(reading__continue(session->reading, deadline));
		if (!reading__is_done(session->reading))
			return NULL;
		reading__free(TAKE(session->reading));
		warn_of_unsampled(session, reader);
	}
	profile__keep_own_code(session->profile, session__inlines(session));
	profile__seal(session->profile);
	return NULL;
}

struct error *session__read(struct session *session, int detail)
{
	session__begin_reading(session, detail);
	return session__read_until(session, NEVER);
}

double session__share_read(const struct session *session)
{
	uint64_t done = 0, total = 0;

	vec__for_each(reader, &session->readers) {
		if (!reader__size(*reader))
			return -1;
		done += reader__position(*reader);
		total += reader__size(*reader);
	}
	return total ? (double)done / (double)total : 1;
}

struct error *session__read_another(struct session *session, const char *path,
				    struct profile **profile)
{
	size_t first = session->files.len;

	TRY(series__expand(path, &session->files));
	*profile = profile__new(session->dsos, session->srclines, session->profile->detail,
				session->feedback);
	for (size_t i = first; i < session->files.len; i++) {
		struct reader **reader = vec__extend(&session->readers, 1);

		TRY(reader__open(session->files.items[i], session->feedback, reader));
		TRY(profile__read(*profile, *reader, &session->selection));
		warn_of_unsampled(session, *reader);
	}
	profile__keep_own_code(*profile, session__inlines(session));
	return NULL;
}

struct error *session__complete_view(struct session *session, struct view *view,
				     const char *default_keys)
{
	view->filter = &session->filter;
	view->inlines = !session->no_inline;
	if (session->sort) {
		bool adds = *session->sort == '+';

		if (adds)
			TRY(sort_order__parse(&view->order, default_keys, NULL));
		TRY(error__wrap(sort_order__parse(&view->order, session->sort + adds,
						  &session->fields),
				"--sort"));
	}
	if (!view->order.count)
		TRY(sort_order__parse(&view->order, default_keys, NULL));
	for (size_t i = 0; i < view->order.count; i++)
		if (sort_key__attribute(view->order.keys[i]))
			attribute_list__add(&session->selection.attributes,
					    sort_key__attribute(view->order.keys[i]));
	return NULL;
}

struct error *session__choose_events(const struct session *session, const struct string_vec *names,
				     struct u32_vec *events)
{
	const struct profile *profile = session->profile;

	vec__for_each(name, names)
		TRY(profile__find_event(profile, *name, vec__extend(events, 1)));
	for (uint32_t event = 0; !names->len && event < profile->events.len; event++)
		if (profile->events.items[event].total.samples &&
		    !profile->events.items[event].metric->on_request)
			vec__push(events, event);
	return NULL;
}

static struct error *check_metric(const struct profile *profile, const char *name)
{
	const char *remedy = "no event of the recording can be weighed by it";

	vec__for_each(event, &profile->events) {
		if (!event->second || strcmp(event->second->name, name))
			continue;
		if (event->has_second)
			return NULL;
		remedy = event->second->remedy;
	}
	return profile->tallies.len ? error__new("--%s: %s", name, remedy) : NULL;
}

struct error *session__check_view(const struct session *session, const struct view *view)
{
	const struct profile *profile = session->profile;

	vec__for_each(attribute, &session->selection.attributes)
		if (profile->tallies.len && (*attribute)->remedy &&
		    !attribute_list__has(&profile->attributes, *attribute))
			feedback__warn(session->feedback, "%s", (*attribute)->remedy);
	return view->metric ? check_metric(profile, view->metric) : NULL;
}

struct error *session__check_output(const struct session *session, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return NULL;
	vec__for_each(file, &session->files)
		if (file__is_at(&status, *file))
			return error__new("%s is the recording; write to another file", path);
	return NULL;
}

bool session__any_event(const struct session *session,
			bool (*test)(const struct perf_event_attr *attr))
{
	vec__for_each(reader, &session->readers)
		vec__for_each(event, &reader__header(*reader)->events)
			if (test(&event->attr))
				return true;
	return false;
}

void session__deinit(struct session *session)
{
	reading__free(session->reading);
	profile__free(session->profile);
	srcline_chain__free(session->srclines);
	dsos__free(session->dsos);
	vec__for_each(reader, &session->readers)
		reader__free(*reader);
	vec__free(&session->readers);
	filter__deinit(&session->filter);
	selection__deinit(&session->selection);
	trace_fields__deinit(&session->fields);
	vec__free(&session->conditions);
	vec__free(&session->inputs);
	words__deinit(&session->files);
}
