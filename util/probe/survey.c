#include "util/probe/survey.h"

#include <inttypes.h>

#include "util/probe/arrival.h"
#include "util/probe/filter.h"
#include "util/probe/lines.h"
#include "util/probe/lookup.h"
#include "util/probe/name.h"
#include "util/probe/recipe.h"

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void image__list_functions(const struct image *image, const char *filter, bool mangled,
			   struct words *names)
{
	SCOPED(words) struct words all = { 0 };

	vec__for_each(symbol, &image->symbols) {
		SCOPED(strbuf) struct strbuf name = { 0 };

		if (mangled)
			strbuf__puts(&name, symbol->name);
		else
			name__add_readable(symbol->name, &name);
		if (name_filter__accepts(filter, strbuf__text(&name)))
			vec__push(&all, strbuf__take(&name));
	}
	words__sort(&all);
	vec__for_each(name, &all)
		if (!names->len || strcmp(*name, *vec__last(names)) != 0)
			vec__push(names, TAKE(*name));
}

/* Takes @path. */
static struct excerpt *excerpt_for(struct excerpts *excerpts, char *path, uint32_t base)
{
	vec__for_each(excerpt, excerpts) {
		if (excerpt->base == base && !strcmp(excerpt->path, path)) {
			free(path);
			return excerpt;
		}
	}
	vec__push(excerpts, (struct excerpt){ .path = path, .base = base });
	return vec__last(excerpts);
}

static void add_instance(struct excerpts *excerpts, struct image *image,
			 const struct instance *instance, const struct probe_spec *range)
{
	Dwarf_Die *function = instance__die(instance);
	char *path = function ? function__source_path(function) : NULL;
	AUTO_VEC struct line_starts starts = { 0 };

	if (!path)
		return;

	struct excerpt *excerpt = excerpt_for(excerpts, path,
					      range->point.function ? die__decl_line(function) : 0);

	excerpt->function = range->point.function ? instance->name : NULL;
	excerpt->first = MAX(excerpt->base + range->point.number, 1);
	excerpt->last = range->last_line == UINT64_MAX ? UINT32_MAX :
							 excerpt->base + range->last_line;
	instance__lines(instance, image, &starts);
	vec__for_each(start, &starts)
		vec__push(&excerpt->probeable, start->line);
}

struct error *excerpts__find(struct excerpts *excerpts, struct image *image, const char *text)
{
	SCOPED(probe_spec) struct probe_spec range = { 0 };
	SCOPED(instances) struct instances instances = { 0 };

	TRY(error__wrap(probe_spec__parse_range(&range, text), "'%s'", text));
	TRY(probe_point__instances(&range.point, image, &instances));
	vec__for_each(instance, &instances)
		add_instance(excerpts, image, instance, &range);
	vec__for_each(excerpt, excerpts)
		vec__sort(&excerpt->probeable, by_number);
	if (!excerpts->len)
		return image__note_missing_dwo(image, error__new("no debug info covers %s", text));
	return NULL;
}

void excerpts__deinit(struct excerpts *excerpts)
{
	vec__for_each(excerpt, excerpts) {
		free(excerpt->path);
		vec__free(&excerpt->probeable);
	}
	vec__free(excerpts);
}

static struct visible_variable look_at(const struct probe_site *site, struct image *image,
				       struct variable variable)
{
	struct visible_variable seen = { .name = variable.name };
	struct type type = type__of(&variable.die);
	struct strbuf spelling = { 0 };

	type__spell(&type, &spelling);
	seen.type = strbuf__take(&spelling);
	if (dwarf_hasattr(&variable.die, DW_AT_declaration) &&
	    !image__find_definition(image, &variable.die)) {
		seen.obstacle = "is defined in another binary";
		return seen;
	}

	struct location location = probe_site__locate(site, image, &variable.die, 0, 1);

	seen.obstacle = location__obstacle(&location, site, image);
	return seen;
}

static void look_around(struct site_listing *site_listing, struct probe_site *site,
			struct image *image, const char *filter, bool with_globals)
{
	const struct image_symbol *symbol = image__symbol_at(image, site->address);
	AUTO_VEC struct variables before = { 0 }, variables = { 0 };
	struct strbuf place = { 0 };

	probe_site__variables(site, &before);
	vec__for_each(variable, &before)
		probe_site__wait_for(site, image, variable);
	probe_site__variables(site, &variables);
	if (with_globals)
		probe_site__add_globals(site, &variables);
	vec__for_each(variable, &variables)
		if (name_filter__accepts(filter, variable->name))
			vec__push(&site_listing->variables, look_at(site, image, *variable));

	if (symbol) {
		name__add_readable(symbol->name, &place);
		strbuf__printf(&place, "+%" PRIu64, site->address - symbol->start);
	} else {
		strbuf__printf(&place, "%#" PRIx64, site->address);
	}
	site_listing->place = strbuf__take(&place);
}

struct error *site_listings__find(struct site_listings *site_listings, struct image *image,
				  const char *point, const char *filter, bool with_globals)
{
	SCOPED(probe_spec) struct probe_spec spec = { 0 };
	SCOPED(probe_sites) struct probe_sites sites = { 0 };

	TRY(error__wrap(probe_spec__parse(&spec, point), "'%s'", point));
	if (spec.arguments.len || spec.event || spec.point.kind == POINT_RETURN)
		return error__new("'%s': -V takes a place in a function, and nothing else", point);
	TRY(image__need_debuginfo(image, "for variables"));
	TRY(probe_sites__find(&sites, image, &spec.point, NULL));
	vec__for_each(site, &sites)
		if (site->scopes.len)
			look_around(vec__extend(site_listings, 1), site, image, filter,
				    with_globals);
	return site_listings->len ? NULL : probe_site__need_debuginfo(sites.items, image);
}

void site_listings__deinit(struct site_listings *site_listings)
{
	vec__for_each(site_listing, site_listings) {
		vec__for_each(variable, &site_listing->variables)
			free(variable->type);
		vec__free(&site_listing->variables);
		free(site_listing->place);
	}
	vec__free(site_listings);
}
