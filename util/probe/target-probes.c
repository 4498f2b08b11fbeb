#include "util/probe/target-probes.h"

#include "util/base/text.h"
#include "util/event/tracepoint.h"
#include "util/probe/define.h"
#include "util/probe/marker.h"

/* One of the probes that an event of the user's stands for. */
struct marker_event {
	size_t evsel, probe;
	char *name;
};

struct marker_events VEC_MEMBERS(struct marker_event);

static void marker_events__deinit(struct marker_events *markers)
{
	vec__for_each(marker, markers)
		free(marker->name);
	vec__free(markers);
}

/* The probes have the group of the marker's provider, and must move to ours. */
static struct error *define_marker(struct target_probes *target_probes,
				   struct target_search *search, const struct evlist *events,
				   size_t evsel, struct marker_events *markers)
{
	struct probes *probes = &target_probes->temporary.probes, none = { 0 };
	SCOPED(probe_spec) struct probe_spec spec = { 0 };
	AUTO_VEC struct image_vec images = { 0 };
	size_t first = probes->list.len;

	TRY(probe_spec__parse(&spec, events->events.items[evsel].name));
	TRY(target_search__find(search, &spec.point, &images));
	vec__for_each(image, &images) {
		struct definer definer = { *image, &none, .most_sites = UINT16_MAX,
					   .feedback = search->feedback };

		TRY(definer__define_spec(&definer, &spec, probes));
	}
	for (size_t i = first; i < probes->list.len; i++) {
		struct probe *probe = &probes->list.items[i];

		if (probes__is_first(probes, probe))
			vec__push(markers, (struct marker_event){ evsel, i,
								  mem__printf("%s:%s", probe->group,
									      probe->event) });
	}
	for (size_t i = first; i < probes->list.len; i++) {
		struct probe *probe = &probes->list.items[i];

		probe->group = temporary_probes__group(&target_probes->temporary);
		probe->event = arena__printf(&probes->strings, "e%zu_%s", evsel, probe->event);
	}
	return NULL;
}

/* A pattern stands for several events. The others follow those that the user gave. */
static struct error *attach_marker(struct evlist *events, struct marker_event *marker,
				   const struct probe *probe)
{
	SCOPED(tracepoints) struct tracepoints found = { 0 };
	struct evsel *evsel = &events->events.items[marker->evsel];

	TRY(tracepoints__find(&found, NULL, probe->group, probe->event));
	if (!found.len)
		return error__new("the probe for %s has gone", marker->name);
	if (evsel->tracepoint) {
		struct evsel model = *evsel;

		evsel = evlist__add(events, NULL, PERF_TYPE_TRACEPOINT, 0);
		evsel->attr = model.attr;
		evsel->rate_given = model.rate_given;
		evsel->levels_given = model.levels_given;
		evsel->filter = model.filter ? mem__strdup(model.filter) : NULL;
	}
	free(evsel->name);
	evsel->name = TAKE(marker->name);
	evsel->attr.config = found.items->id;
	evsel->tracepoint = mem__printf("%s/%s", probe->group, probe->event);
	return NULL;
}

static bool is_marker_without_probe(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT && !evsel->tracepoint &&
	       text__starts_with(evsel->name, MARKER_PREFIX);
}

static struct error *check_names(const struct span_definitions *definitions)
{
	vec__for_each(definition, definitions)
		for (const struct span_definition *other = definitions->items; other < definition;
		     other++)
			if (!strcmp(other->name, definition->name))
				return error__new("two spans are named %s; put NAME= before one",
						  other->name);
	return NULL;
}

struct error *target_probes__set(struct target_probes *probes, const struct target_options *target,
				 struct evlist *events, struct span_definitions *definitions,
				 struct feedback *feedback)
{
	SCOPED(target_search) struct target_search search = { target, .feedback = feedback };
	SCOPED(marker_events) struct marker_events markers = { 0 };

	for (size_t i = 0; i < events->events.len; i++)
		if (is_marker_without_probe(&events->events.items[i]))
			TRY(error__wrap(define_marker(probes, &search, events, i, &markers), "%s",
					events->events.items[i].name));
	vec__for_each(span, &probes->spans)
		TRY(error__wrap(span_definition__parse(vec__extend(definitions, 1), *span, &search,
						       &probes->temporary),
				"--span '%s'", *span));
	if (probes->spans.len)
		TRY(check_names(definitions));
	TRY(temporary_probes__install(&probes->temporary));
	vec__for_each(marker, &markers)
		TRY(attach_marker(events, marker,
				  &probes->temporary.probes.list.items[marker->probe]));
	return NULL;
}

void target_probes__deinit(struct target_probes *probes)
{
	temporary_probes__deinit(&probes->temporary);
	vec__free(&probes->spans);
}
