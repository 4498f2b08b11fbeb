#include "util/probe/define.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/probe/fetch.h"
#include "util/probe/name.h"

/* What may follow a function's name in an event's: "_L12345", "_123" and "__return". */
enum { SUFFIX_ROOM = 19 };

static struct error *add_place(struct image *image, uint64_t address, struct strbuf *out)
{
	const struct image_symbol *symbol = image__symbol_at(image, address);
	uint64_t offset;

	if (image->kind == IMAGE_USER) {
		if (strpbrk(image->name, " \t\n\v\f\r#"))
			return error__new("the kernel takes no path with a blank or a # in it; "
					  "probe a hard link to %s",
					  image->name);
		if (!dso__offset(image->dso, address, &offset))
			return error__new("%s has no code at %#" PRIx64, image->name, address);
		strbuf__printf(out, "%s:%#" PRIx64, image->name, offset);
	} else if (image->kernel_stext > image->kernel_text && address >= image->kernel_stext) {
		/* Where the two differ, as on arm64, the running kernel may know only this one. */
		strbuf__printf(out, "_stext+%" PRIu64, address - image->kernel_stext);
	} else if (image->kernel_text) {
		/* Unlike a function's name, this cannot be ambiguous. */
		strbuf__printf(out, "_text+%" PRIu64, address - image->kernel_text);
	} else if (symbol) {
		if (image->kind == IMAGE_MODULE)
			strbuf__printf(out, "%s:", image->name);
		strbuf__printf(out, "%s+%" PRIu64, symbol->name, address - symbol->start);
	} else {
		return error__new("%s has no function at %#" PRIx64, image->name, address);
	}
	return NULL;
}

/* The kernel takes a return probe in itself only at a symbol's start, before any padding. */
static uint64_t probed_address(const struct image *image, const struct probe_spec *spec,
			       const struct site *site)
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

static void add_event_stem(const struct probe_spec *spec, const struct site *site,
			   struct strbuf *out)
{
	const struct probe_point *point = &spec->point;
	bool as_typed = point->function && !strpbrk(point->function, "*?[");
	AUTO_FREE char *name = name__signature(as_typed ? point->function : site->function);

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
				const struct site *site, struct probes *probes, struct probe *probe)
{
	SCOPED(strbuf) struct strbuf stem = { 0 };
	const char *ending = probe->is_return ? "__return" : "";

	add_event_stem(spec, site, &stem);
	if (text__ends_with(strbuf__text(&stem), ending))
		ending = "";
	probe->group = spec->group ? arena__strdup(&probes->strings, spec->group) :
				     default_group(definer->image, &probes->strings);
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

static struct error *define_site(const struct definer *definer, const struct probe_spec *spec,
				 struct site *site, struct probes *probes)
{
	SCOPED(strbuf) struct strbuf arguments = { 0 }, place = { 0 };
	struct probe probe = { .in_kernel = definer->image->kind != IMAGE_USER,
			       .is_return = spec->point.kind == POINT_RETURN };

	TRY(site__fetch_arguments(site, definer->image, spec, definer->feedback, &arguments));
	TRY(image__check_instruction(definer->image, site->address));
	TRY(add_place(definer->image, probed_address(definer->image, spec, site), &place));
	TRY(name_event(definer, spec, site, probes, &probe));
	probe.place = arena__strdup(&probes->strings, strbuf__text(&place));
	probe.arguments = arena__strdup(&probes->strings, strbuf__text(&arguments));
	vec__push(&probes->list, probe);
	return NULL;
}

static struct error *define(const struct definer *definer, const char *text, struct probes *probes)
{
	SCOPED(probe_spec) struct probe_spec spec = { 0 };
	SCOPED(sites) struct sites sites = { 0 };
	struct image *image = definer->image;

	TRY(probe_spec__parse(&spec, text));
	TRY(sites__find(&sites, image, &spec.point, definer->feedback));
	if (sites.len > definer->most_sites)
		return error__new("this is %zu places; narrow it, or raise --max-probes",
				  sites.len);
	if (spec.point.kind == POINT_RETURN && image->return_hazard)
		feedback__warn(definer->feedback, "%s %s", image->name, image->return_hazard);
	vec__for_each(site, &sites) {
		site->one_of_many = sites.len > 1;
		TRY(define_site(definer, &spec, site, probes));
	}
	return NULL;
}

struct error *definer__define(const struct definer *definer, const char *spec,
			      struct probes *probes)
{
	return error__wrap(define(definer, spec, probes), "'%s'", spec);
}
