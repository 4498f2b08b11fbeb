#include "builtin/service-options.h"

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/event/spec.h"
#include "util/probe/stamp.h"

enum { USUAL_WINDOW_SIZE = 64 << 20, PUSH_FREQUENCY = 99 };

#define PUSH_INTERVAL (10 * NSEC_PER_SEC)

static struct error *add_switch(struct u64_vec *times, const char *text)
{
	uint64_t milliseconds;

	TRY(parse__number(text, UINT32_MAX, &milliseconds));
	if (times->len && milliseconds * NSEC_PER_MSEC <= *vec__last(times))
		return error__new("each time must be later than the one before, as in 10-50,80-90");
	vec__push(times, milliseconds * NSEC_PER_MSEC);
	return NULL;
}

struct error *option__delay(void *field, const char *value)
{
	SCOPED(words) struct words ranges = { 0 };
	struct u64_vec *times = field;

	times->len = 0;
	if (!strcmp(value, "-1")) {
		vec__push(times, NEVER);
		return NULL;
	}
	if (!strpbrk(value, "-,"))
		return add_switch(times, value);
	words__split(&ranges, value, ",");
	vec__for_each(range, &ranges) {
		char *dash = strchr(*range, '-');

		if (!dash)
			return error__new("'%s' is not a range such as 10-50", *range);
		*dash = '\0';
		TRY(add_switch(times, *range));
		TRY(add_switch(times, dash + 1));
	}
	return NULL;
}

/* As in perf, 1m is a minute and 1M a megabyte. @on_signal is NULL if that is no choice. */
static struct error *parse_limits(const char *value, uint64_t *duration, uint64_t *size,
				  bool *on_signal)
{
	SCOPED(words) struct words items = { 0 };

	words__split(&items, value, ",");
	if (!items.len)
		vec__push(&items, mem__strdup(""));
	vec__for_each(item, &items) {
		bool is_size = **item && strchr("BKMG", (*item)[strlen(*item) - 1]);
		uint64_t *limit = is_size ? size : duration;

		if (on_signal && !strcmp(*item, "signal"))
			*on_signal = true;
		else if (!succeeded((is_size ? parse__size : parse__duration)(*item, limit)) ||
			 !*limit)
			return error__new("'%s' is not a time such as 30s, %s", *item,
					  on_signal ? "a size such as 100M, or 'signal'" :
						      "or a size such as 100M");
	}
	return NULL;
}

struct error *option__rotation(void *field, const char *value)
{
	struct rotation *rotation = field;

	return parse_limits(value ?: "signal", &rotation->interval, &rotation->size,
			    &rotation->on_signal);
}

struct error *option__window(void *field, const char *value)
{
	struct window_limits *window = field;

	window->size = USUAL_WINDOW_SIZE;
	return value ? parse_limits(value, &window->duration, &window->size, NULL) : NULL;
}

#define ARG(...) OPTION_FIELD(struct push_options, __VA_ARGS__)

const struct option_spec push_options[] = {
	{ 0, "push", "URL", "send a profile every 10 s to Pyroscope or an OTLP receiver",
	  ARG(url) },
	{ 0, "label", "KEY=VALUE", "a label for those profiles; may be repeated", ARG(labels) },
	{ 0, "push-lines", NULL,
	  "also send native code's lines and inlines, which takes more memory", ARG(uses_dwarf),
	  .rare = true },
	{ 0, "push-headers", "FILE", "HTTP headers to send with them, such as credentials",
	  ARG(header_file), .rare = true },
	{ 0 },
};

struct error *recorder_options__add_triggers(struct recorder_options *recorder, const char *events)
{
	struct evlist *evlist = &recorder->sampler.sampling.events;

	/* The default event is still wanted beside them. */
	TRY(sampling__complete(&recorder->sampler.sampling));
	TRY(evlist__parse(evlist, events) ?: evlist__check_probes(evlist));
	for (uint32_t event = evlist->latest; event < evlist->events.len; event++) {
		struct evsel *evsel = &evlist->events.items[event];

		if (!evsel->rate_given)
			evsel->attr.sample_period = 1;
		evsel->rate_given = true;
		vec__push(&recorder->rotation.on_events, event);
	}
	return NULL;
}

static const char *service_of(const struct target_options *target)
{
	const char *name = target_options__are_a_command(target) ? target->command[0] :
								   target->cgroup;

	return name && *text__basename(name) ? text__basename(name) : NULL;
}

struct error *recorder_options__prepare_push(struct recorder_options *recorder,
					     struct push_options *push, struct feedback *feedback,
					     struct pusher **pusher)
{
	if (!push->url)
		return push->labels.len || push->header_file || push->uses_dwarf ?
			       error__new("--label, --push-lines and --push-headers need --push") :
			       NULL;
	push->service = service_of(&recorder->target);
	TRY(error__wrap(pusher__new(push, feedback, pusher), "--push"));
	recorder->sampler.sampling.usual_frequency = PUSH_FREQUENCY;
	sampling__need_stacks(&recorder->sampler.sampling);
	if (recorder->window.size)
		return NULL;
	if (!rotation__is_wanted(&recorder->rotation))
		recorder->rotation.interval = PUSH_INTERVAL;
	recorder->rotation.keeps_none = !recorder->output.path && !recorder->rotation.most_files;
	return NULL;
}
