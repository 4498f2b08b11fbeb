#include "builtin/session.h"

#include <poll.h>
#include <sys/stat.h>

#include "builtin/srcline-options.h"
#include "builtin/symbol-options.h"
#include "ui/stdio/console.h"
#include "util/data/branch.h"
#include "util/data/series.h"
#include "util/profile/hardware-attributes.h"
#include "util/profile/own-code.h"

struct error *option__latency(void *metric, UNUSED const char *value)
{
	*(const char **)metric = "latency";
	return NULL;
}

struct error *option__percentage(void *field, const char *value)
{
	bool *relative = field;

	*relative = !strcmp(value, "relative");
	if (!*relative && strcmp(value, "absolute"))
		return error__new("'%s' is neither 'relative' nor 'absolute'", value);
	return NULL;
}

struct error *option__duration(void *field, const char *value)
{
	TRY(parse__duration(value, field));
	return *(uint64_t *)field ? NULL : error__new("must be more than 0");
}

static struct error *parse_parent(void *filter, const char *pattern)
{
	return filter__set_parent(filter, pattern);
}

struct error *option__hide_idle(void *field, const char *value)
{
	struct session *session = field;

	session->selection.hides_idle = true;
	return value ? option__words(&session->selection.idle_functions, value) : NULL;
}

#define ARG(...) OPTION_FIELD(struct session, __VA_ARGS__)

const struct option_spec input_options[] = {
	{ 'i', "input", "FILE...",
	  "the recording (default: perf.data); several, or a folder, are merged", ARG(inputs) },
	{ 'f', "force", NULL, "as in perf; a recording's owner is never checked", ARG(force),
	  .rare = true },
	{ 0 },
};

const struct option_spec filter_options[] = {
	{ 'c', "comms", "LIST", "only these commands", ARG(filter.comms) },
	{ 0, "pid", "LIST", "only these processes", ARG(filter.pids) },
	{ 0, "tid", "LIST", "only these threads", ARG(filter.tids) },
	{ 'd', "dsos", "LIST", "only these binaries", ARG(filter.dsos) },
	{ 'S', "symbols", "LIST", "only these functions", ARG(filter.symbols) },
	{ 0, "symbol-filter", "TEXT", "only functions whose names contain TEXT",
	  ARG(filter.symbol_part), .rare = true },
	{ 'p', "parent", "REGEX", "a sample's parent is its nearest caller that matches",
	  ARG(filter, parse_parent), .rare = true },
	{ 'x', "exclude-other", NULL, "only samples that have a parent", ARG(filter.needs_parent),
	  .rare = true },
	{ 'C', "cpu", "LIST", "only these CPUs", ARG(selection.cpus) },
	{ 0, "time", "RANGES", "only these times: START,STOP in seconds, 10%-20%, or 25%/2",
	  ARG(selection.time) },
	{ 0, "slower-than", "DURATION",
	  "only what lies within spans that took this long, such as 5ms",
	  ARG(selection.slower_than, option__duration) },
	{ 0, "where", "KEY=LIST",
	  "only samples with these values of an attribute; != for the others", ARG(conditions) },
	{ 0, "hide-idle", "[=FUNCTIONS]", "leave out waits for work to come, or those in FUNCTIONS",
	  .parse = option__hide_idle },
	{ 0, "time-quantum", "DURATION", "the step of the key 'time' (default: 100ms)",
	  ARG(selection.time_quantum, option__duration), .rare = true },
	{ 0, "max-stack", "N", "only the innermost N frames of each stack",
	  ARG(selection.max_stack), .rare = true },
	{ 0 },
};

const struct option_spec naming_options[] = {
	{ 0, "no-inline", NULL, "count inlined code as part of the function that holds it",
	  ARG(no_inline) },
	{ 0, "own-code", NULL,
	  "give the time of libraries and runtimes to my code that called them",
	  ARG(symbol_config.own_code) },
	{ 0, "library-inlines", NULL, "inlines from system headers keep their self time",
	  ARG(symbol_config.library_inlines), .rare = true },
	{ 0, "full-source-path", NULL, "show source files by their whole paths",
	  ARG(symbol_config.full_source_paths), .rare = true },
	{ .help = "", .group = symbol_options, ARG(symbol_config, NULL) },
	{ .help = "", .group = srcline_options, ARG(srcline_config, NULL), .rare = true },
	{ 0 },
};

struct error *option__count_branches(void *counted, UNUSED const char *value)
{
	*(enum counted *)counted = COUNT_BRANCHES;
	return NULL;
}

static struct error *count_weights(void *counted, UNUSED const char *value)
{
	*(enum counted *)counted = COUNT_WEIGHTS;
	return NULL;
}

static struct error *count_samples(void *counted, UNUSED const char *value)
{
	*(enum counted *)counted = COUNT_SAMPLES;
	return NULL;
}

const struct option_spec counting_options[] = {
	{ 0, "branch-stack", NULL, "count the branches that 'record -b' saw, not the samples",
	  .parse = option__count_branches },
	{ 0, "no-branch-stack", NULL, "count the samples (default)", .parse = count_samples,
	  .rare = true },
	{ 0, "mem-mode", NULL, "weigh each memory access by its latency", .parse = count_weights },
	{ 0 },
};

static struct error *parse_colours(UNUSED void *field, const char *value)
{
	static const char *const names[] = {
		[COLOURS_AUTO] = "auto", [COLOURS_ALWAYS] = "always", [COLOURS_NEVER] = "never"
	};
	size_t mode;

	TRY(parse__choice(value ?: "always", names, ARRAY_SIZE(names), "mode", &mode));
	console__choose_colours(mode);
	return NULL;
}

const struct option_spec session_options[] = {
	{ .help = "Input", .group = input_options },
	{ .help = "Filters", .group = filter_options },
	{ .help = "Names and source lines", .group = naming_options },
	{ 0, "stdio-color", "[WHEN]", "colour text always, never, or on a terminal (auto)",
	  .parse = parse_colours, .rare = true },
	{ 0 },
};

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

static bool has_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type &
	       (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK);
}

struct error *session__prepare(struct session *session)
{
	if (!session->feedback)
		session->feedback = console__feedback();
	session->dsos = dsos__new(&session->symbol_config, session->feedback);
	return srcline_chain__new(&session->srcline_config, session->feedback, &session->srclines);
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
	TRY(session__prepare(session));
	TRY(expand_inputs(session));
	vec__for_each(input, &session->inputs)
		TRY(reader__open(*input, session->feedback, vec__extend(&session->readers, 1)));
	TRY(check_counted(session));
	if (session->symbol_config.own_code && !session__any_event(session, has_stacks))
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

static struct error *read_into(struct session *session, struct reader *reader,
			       struct profile *profile)
{
	TRY(profile__read(profile, reader, &session->selection));

	AUTO_FREE char *unsampled = coverage__explain_unsampled(&reader__header(reader)->coverage);

	if (unsampled)
		feedback__warn(session->feedback, "%s", unsampled);
	return NULL;
}

struct error *session__read(struct session *session, int detail)
{
	if (session->filter.parent || session->selection.hides_idle ||
	    session->symbol_config.own_code)
		detail |= PROFILE_STACKS;
	session->profile = profile__new(session->dsos, session->srclines, detail,
					session->feedback);
	vec__for_each(reader, &session->readers)
		TRY(read_into(session, *reader, session->profile));
	profile__keep_own_code(session->profile, session__inlines(session));
	return NULL;
}

struct error *session__read_another(struct session *session, const char *path,
				    struct profile **profile)
{
	struct reader **reader = vec__extend(&session->readers, 1);

	TRY(reader__open(path, session->feedback, reader));
	*profile = profile__new(session->dsos, session->srclines, session->profile->detail,
				session->feedback);
	TRY(read_into(session, *reader, *profile));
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
