#include "util/probe/define.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/probe/fetch.h"
#include "util/probe/marker.h"
#include "util/probe/name.h"
#include "util/probe/place.h"

/* What may follow a function's name in an event's: "_L12345", "_123" and "__return". */
enum { SUFFIX_ROOM = 19 };

/* The kernel takes a return probe in itself only at a symbol's start, before any padding. */
static uint64_t probed_address(const struct image *image, const struct probe_spec *spec,
			       const struct probe_site *site)
{
	const struct image_symbol *symbol = image__symbol_at(image, site->address);

	return symbol && image->kind != IMAGE_USER && spec->point.kind == POINT_RETURN ?
		       symbol->start :
		       site->address;
}

static const char *default_group(const struct image *image, struct arena *strings)
{
	const char *file = text__basename(image->name);
	size_t length = MIN(name__identifier_length(file),
			    PROBE_LONGEST_EVENT_NAME - strlen("probe_"));

	return image->kind == IMAGE_USER ? arena__printf(strings, "probe_%.*s", (int)length, file) :
					   "probe";
}

/* A probe that lacks only its name. */
struct draft {
	const char *group, *function; /* what it is named after, unless the spec has other names */
	size_t first_sibling; /* the probes from there on are of the same function or marker */
	bool replaces_return_address;
	struct strbuf place, arguments;
};

static void draft__deinit(struct draft *draft)
{
	strbuf__deinit(&draft->place);
	strbuf__deinit(&draft->arguments);
}

static void add_event_stem(const struct probe_spec *spec, const char *function, struct strbuf *out)
{
	const struct probe_point *point = &spec->point;
	bool as_typed = point->function && !strpbrk(point->function, "*?[");
	AUTO_FREE char *name = name__signature(as_typed ? point->function : function);

	if (spec->event) {
		strbuf__puts(out, spec->event);
		return;
	}
	name__as_identifier(name, PROBE_LONGEST_EVENT_NAME - SUFFIX_ROOM, out);
	if (point->kind == POINT_LINE && point->number)
		strbuf__printf(out, "_L%" PRIu64, point->number);
}

/* As in perf: NAME, then NAME_1 and so on for further sites. */
static struct error *name_event(const struct definer *definer, const struct probe_spec *spec,
				const char *function, struct probes *probes, struct probe *probe)
{
	SCOPED(strbuf) struct strbuf stem = { 0 };
	const char *ending = spec->point.kind == POINT_RETURN ? RETURN_SUFFIX : "";

	add_event_stem(spec, function, &stem);
	if (text__ends_with(strbuf__text(&stem), ending))
		ending = "";
	for (unsigned int n = 0;; n++) {
		probe->event = arena__printf(&probes->strings, "%s%s%.0u%s", strbuf__text(&stem),
					     n ? "_" : "", n, ending);

		bool exists = probes__find(definer->existing, probe->group, probe->event);

		if (exists && !n && !definer->force)
			return error__new(
				"%s:%s exists; remove it with -d, name this one with NAME=, "
				"or have it numbered with -f",
				probe->group, probe->event);
		if (!exists && !probes__find(probes, probe->group, probe->event))
			return NULL;
	}
}

/*
 * The exits of a function are one event, as are the copies of a marker, if their arguments agree.
 */
static struct error *add_probe(const struct definer *definer, const struct probe_spec *spec,
			       struct draft *draft, struct probes *probes)
{
	struct probe probe = {
		.group = arena__strdup(&probes->strings, spec->group ?: draft->group),
		.place = arena__strdup(&probes->strings, strbuf__text(&draft->place)),
		.arguments = arena__strdup(&probes->strings, strbuf__text(&draft->arguments)),
		.in_kernel = definer->image->kind != IMAGE_USER,
		.is_return = draft->replaces_return_address,
	};

	for (size_t i = draft->first_sibling; i < probes->list.len; i++)
		if (probe__has_same_fields(&probes->list.items[i], &probe))
			probe.event = probes->list.items[i].event;
	if (!probe.event)
		TRY(name_event(definer, spec, draft->function, probes, &probe));
	vec__push(&probes->list, probe);
	return NULL;
}

static struct error *define_site(const struct definer *definer, const struct probe_spec *spec,
				 struct probe_site *site, size_t first_sibling,
				 struct probes *probes)
{
	SCOPED(draft)
	struct draft draft = {
		.group = default_group(definer->image, &probes->strings),
		.function = site->function,
		.first_sibling = first_sibling,
		.replaces_return_address = spec->point.kind == POINT_RETURN && !site->exit,
	};

	TRY(probe_site__fetch_arguments(site, definer->image, spec, definer->feedback,
					&draft.arguments));
	TRY(image__add_place(definer->image, probed_address(definer->image, spec, site),
			     draft.arguments.len && !draft.replaces_return_address, &draft.place));
	return add_probe(definer, spec, &draft, probes);
}

/*
 * The kernel's return probe does no harm where nothing can unwind through it. It also hides the
 * callers from samples, so a function that calls others gets it only to have a tail call's result.
 */
static bool takes_kernel_return(const struct definer *definer, const struct function_exits *exits,
				uint64_t entry)
{
	struct image *image = definer->image;

	if (definer->for_span || image->is_go || image->leaves_frames)
		return false;
	/* It is armed at the entry, and would be again at each turn of a loop through there. */
	if (exits->loops_to_entry)
		return false;
	return (exits->makes_tail_calls || !exits->calls.len) &&
	       image__is_self_contained(image, entry);
}

static struct error *find_safe_exits(struct function_exits *exits, const struct definer *definer,
				     uint64_t entry, bool *by_kernel)
{
	TRY(function_exits__find(exits, definer->image, entry));
	*by_kernel = takes_kernel_return(definer, exits, entry);
	if (exits->may_lack_some)
		return error__new(
			"its tail calls cannot be told from its switches; build it with -g");
	vec__for_each(exit, &exits->list)
		if (exit->kind == EXIT_TAIL_BRANCH && !*by_kernel)
			return error__new(
				"it has a conditional tail call; build it with -fno-optimize-sibling-calls");
	return NULL;
}

static struct error *define_return(const struct definer *definer, const struct probe_spec *spec,
				   struct probe_site *site, struct probes *probes)
{
	SCOPED(function_exits) struct function_exits exits = { 0 };
	size_t first = probes->list.len;
	bool by_kernel = false;

	TRY(error__wrap(find_safe_exits(&exits, definer, site->address, &by_kernel),
			"the return of %s cannot be probed safely", site->function));
	if (by_kernel)
		return define_site(definer, spec, site, first, probes);
	vec__for_each(exit, &exits.list) {
		site->exit = exit;
		probe_site__move(site, definer->image, exit->address);
		TRY(define_site(definer, spec, site, first, probes));
	}
	if (!exits.list.len && site->one_of_many)
		return NULL;
	return exits.list.len ? NULL : error__new("%s never returns", site->function);
}

static struct error *define_entry(const struct definer *definer, const struct probe_spec *spec,
				  struct probe_site *site, struct probes *probes)
{
	SCOPED(function_exits) struct function_exits exits = { 0 };

	if (!site->at_entry ||
	    !succeeded(function_exits__find(&exits, definer->image, site->address)) ||
	    !exits.loops_to_entry)
		return define_site(definer, spec, site, probes->list.len, probes);

	struct error *error = error__new(
		"%s loops back to its first instruction, so a probe there would fire at each turn; "
		"write %s+0 to have that, or %s%%return for one hit a call",
		site->function, site->function, site->function);

	if (!site->one_of_many)
		return error;
	feedback__warn_of(definer->feedback, error__wrap(error, "left out"));
	return NULL;
}

static struct error *define_marker(const struct definer *definer, const struct probe_spec *spec,
				   const struct marker *marker, size_t first_sibling,
				   struct probes *probes)
{
	SCOPED(draft)
	struct draft draft = { .function = marker->name, .first_sibling = first_sibling };
	SCOPED(strbuf) struct strbuf group = { 0 };
	AUTO_FREE char *provider = mem__printf(MARKER_PREFIX "%s", marker->provider);
	struct image *image = definer->image;
	uint64_t semaphore;

	name__as_identifier(provider, PROBE_LONGEST_EVENT_NAME, &group);
	draft.group = strbuf__text(&group);
	TRY(marker__fetch_arguments(marker, image, spec, definer->for_span, definer->feedback,
				    &draft.arguments));
	TRY(image__add_place(image, marker->address, true, &draft.place));
	if (marker->semaphore && !dso__offset(image->dso, marker->semaphore, &semaphore))
		return error__new("the semaphore of %s is not in the file", marker->name);
	if (marker->semaphore)
		strbuf__printf(&draft.place, "(%#" PRIx64 ")", semaphore);
	return add_probe(definer, spec, &draft, probes);
}

static int compare_marker_names(const struct marker *a, const struct marker *b)
{
	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;

	return compare_marker_names(a, b) ?: COMPARE(a->address, b->address);
}

static struct error *check_count(const struct definer *definer, size_t count)
{
	if (count <= definer->most_sites)
		return NULL;
	return error__new("this is %zu places; narrow it, or raise --max-probes", count);
}

static struct error *define_markers(const struct definer *definer, const struct probe_spec *spec,
				    struct probes *probes)
{
	AUTO_VEC struct markers markers = { 0 };
	size_t first = 0;

	TRY(markers__find(&markers, definer->image, &spec->point));
	TRY(check_count(definer, markers.len));
	vec__sort(&markers, compare_markers);
	vec__for_each(marker, &markers) {
		if (marker == markers.items || compare_marker_names(marker, marker - 1))
			first = probes->list.len;
		TRY(define_marker(definer, spec, marker, first, probes));
	}
	return NULL;
}

struct error *definer__define_spec(const struct definer *definer, struct probe_spec *spec,
				   struct probes *probes)
{
	SCOPED(probe_sites) struct probe_sites sites = { 0 };

	if (spec->point.kind == POINT_MARKER)
		return define_markers(definer, spec, probes);
	TRY(probe_sites__find(&sites, definer->image, &spec->point, definer->feedback));
	TRY(check_count(definer, sites.len));
	vec__for_each(site, &sites) {
		site->one_of_many = sites.len > 1;
		site->for_people = definer->for_span;
		if (spec->point.kind == POINT_RETURN && definer->image->kind == IMAGE_USER)
			TRY(define_return(definer, spec, site, probes));
		else if (spec->point.kind == POINT_ENTRY && definer->image->kind == IMAGE_USER)
			TRY(define_entry(definer, spec, site, probes));
		else
			TRY(define_site(definer, spec, site, probes->list.len, probes));
	}
	return NULL;
}

struct error *definer__define(const struct definer *definer, const char *spec,
			      struct probes *probes)
{
	SCOPED(probe_spec) struct probe_spec parsed = { 0 };

	return error__wrap(probe_spec__parse(&parsed, spec) ?:
				   definer__define_spec(definer, &parsed, probes),
			   "'%s'", spec);
}
