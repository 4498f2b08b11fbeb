#include "util/probe/site.h"

#include <inttypes.h>

#include "util/dwarf/views.h"
#include "util/probe/lines.h"
#include "util/probe/name.h"
#include "util/probe/place.h"

void probe_site__move(struct probe_site *site, struct image *image, uint64_t address)
{
	AUTO_VEC struct die_vec around = { 0 };
	size_t own;

	if (site->address != address)
		site->view = LAST_VIEW;
	site->address = address;
	if (!site->scopes.len)
		return;
	own = probe_site__function(site) - site->scopes.items + 1;
	site->scopes.len = own;
	debuginfo__scopes_at(image->debuginfo, address, &around);
	if (around.len < own || around.items[own - 1].addr != vec__last(&site->scopes)->addr)
		return;
	for (size_t i = own; i < around.len && !die__is_function(&around.items[i]); i++)
		vec__push(&site->scopes, around.items[i]);
}

static struct probe_site *add_site(struct probe_sites *sites, struct image *image,
				   const struct instance *instance, uint64_t address, uint32_t view)
{
	vec__for_each(site, sites)
		if (site->address == address)
			return site;

	struct probe_site *site = vec__extend(sites, 1);

	site->function = instance->name;
	site->at_entry = address == instance->entry && !instance__is_inlined(instance);
	vec__append(&site->scopes, instance->scopes.items, instance->scopes.len);
	probe_site__move(site, image, address);
	site->view = view;
	return site;
}

static struct error *add_by_address(struct probe_sites *sites, struct image *image,
				    uint64_t address)
{
	const struct image_symbol *symbol = image__symbol_at(image, address);
	struct instance around = { .name = symbol ? symbol->name : "abs",
				   .entry = symbol ? symbol->start : 0 };

	TRY(image__check_instruction(image, address));
	if (image->debuginfo)
		debuginfo__scopes_at(image->debuginfo, address, &around.scopes);
	add_site(sites, image, &around, address, LAST_VIEW)->pinned = true;
	vec__free(&around.scopes);
	return NULL;
}

static struct error *add_offset(struct probe_sites *sites, struct image *image,
				const struct instance *instance, uint64_t offset)
{
	uint64_t address = instance__start(instance) + offset;
	Dwarf_Die *function = instance__die(instance);
	bool inside = function ? dwarf_haspc(function, address) > 0 :
				 instance->symbol && address < instance->symbol->end;

	if (address > instance->entry && !inside)
		return error__new("%s+%" PRIu64 " lies outside the function", instance->name,
				  offset);
	TRY(image__check_instruction(image, address));
	add_site(sites, image, instance, address, LAST_VIEW)->pinned = true;
	return NULL;
}

static void add_entry(struct probe_sites *sites, struct image *image,
		      const struct instance *instance, enum point_kind kind)
{
	Dwarf_Die *function = instance__die(instance);
	bool may_restart = kind == POINT_ENTRY && !instance__is_inlined(instance);
	uint64_t address = may_restart ? image__skip_stack_check(image, instance->entry) :
					 instance->entry;
	struct probe_site *site = add_site(sites, image, instance, address,
					   function ? die__entry_view(function) : 0);

	site->line = function ? die__decl_line(function) : 0;
}

/* Functions whose code came out the same may be kept once, and then a probe fires for all. */
static void warn_of_twins(struct image *image, const struct instance *instance,
			  struct feedback *feedback)
{
	const struct symbol *symbol = image__code_at(image, instance->entry);
	size_t count = 0;
	const struct symbol *twins = symbol && image->kind == IMAGE_USER ?
					     dso__twins(image->dso, symbol, &count) :
					     NULL;
	SCOPED(strbuf) struct strbuf own = { 0 }, other = { 0 };

	if (!count)
		return;
	name__add_readable(symbol->name, &own);
	for (size_t i = 0; i < count; i++) {
		strbuf__clear(&other);
		name__add_readable(twins[i].name, &other);
		if (strcmp(strbuf__text(&own), strbuf__text(&other)) != 0) {
			feedback__warn(
				feedback,
				"%s and %s share their code, so the probe fires for both; build with -fno-ipa-icf, and link without --icf",
				strbuf__text(&own), strbuf__text(&other));
			return;
		}
	}
}

static struct error *add_entries(struct probe_sites *sites, struct image *image,
				 const struct instances *instances, const struct probe_point *point,
				 struct feedback *feedback)
{
	size_t inlined = 0;

	vec__for_each(instance, instances) {
		if (instance->is_fragment)
			continue;
		if (instance->symbol && instance->symbol->is_indirect)
			feedback__warn(feedback,
				       "%s only picks the version for this CPU, once; to see the "
				       "calls, probe a version that -F lists",
				       instance->name);
		else if (!instance__is_inlined(instance))
			warn_of_twins(image, instance, feedback);
		if (point->kind == POINT_RETURN && instance__is_inlined(instance))
			inlined++;
		else if (point->kind == POINT_OFFSET)
			TRY(add_offset(sites, image, instance, point->number));
		else
			add_entry(sites, image, instance, point->kind);
	}
	if (!sites->len)
		return error__new("%s is inlined everywhere, so it has no %s", point->function,
				  point->kind == POINT_RETURN ? "return" :
								"entry that we can find");
	if (inlined)
		feedback__warn(feedback,
			       "%s is also inlined in %zu place%s, with no return to probe",
			       point->function, inlined, inlined == 1 ? "" : "s");
	return NULL;
}

static void add_line(struct probe_sites *sites, struct image *image,
		     const struct instance *instance, struct line_start start)
{
	AUTO_VEC struct line_starts copies = { 0 };

	vec__push(&copies, start);
	instance__line_copies(instance, image, start, &copies);
	vec__for_each(copy, &copies)
		add_site(sites, image, instance, copy->address, copy->view)->line = copy->line;
}

static struct error *add_lines(struct probe_sites *sites, struct image *image,
			       const struct instances *instances, const struct probe_point *point)
{
	uint64_t next = UINT64_MAX;

	vec__for_each(instance, instances) {
		AUTO_VEC struct line_starts starts = { 0 };
		Dwarf_Die *function = instance__die(instance);
		uint32_t base = function && point->function ? die__decl_line(function) : 0;

		instance__lines(instance, image, &starts);
		vec__for_each(start, &starts) {
			if (start->line - base == point->number)
				add_line(sites, image, instance, *start);
			else if (start->line - base > point->number)
				next = MIN(next, start->line - base);
		}
	}
	if (sites->len)
		return NULL;

	struct error *error = error__new("line %" PRIu64 " of %s has no code of its own",
					 point->number, point->function ?: point->file);

	if (next != UINT64_MAX)
		return error__advise(error, "the next that has is %" PRIu64, next);
	return image__note_missing_dwo(image, error__advise(error, "-L shows those that have"));
}

struct error *probe_point__instances(struct probe_point *point, struct image *image,
				     struct instances *instances)
{
	if (point->kind == POINT_LINE)
		TRY(image__need_debuginfo(image, "for source lines"));
	if (point->might_be_function && image__symbol_named(image, point->file))
		point->function = TAKE(point->file);
	point->might_be_function = false;
	return instances__require(instances, image, point->function, point->file);
}

struct error *probe_sites__find(struct probe_sites *sites, struct image *image,
				struct probe_point *point, struct feedback *feedback)
{
	SCOPED(instances) struct instances instances = { 0 };

	if (point->kind == POINT_MARKER)
		return error__new(
			"a marker has no lines or variables; its arguments are arg1 and so on");
	if (point->kind == POINT_ADDRESS)
		return add_by_address(sites, image, point->number);
	TRY(probe_point__instances(point, image, &instances));
	if (point->kind == POINT_LINE)
		return add_lines(sites, image, &instances, point);
	return add_entries(sites, image, &instances, point, feedback);
}

void probe_sites__deinit(struct probe_sites *sites)
{
	vec__for_each(site, sites)
		vec__free(&site->scopes);
	vec__free(sites);
}

Dwarf_Die *probe_site__function(const struct probe_site *site)
{
	for (size_t i = site->scopes.len; i--;)
		if (die__is_function(&site->scopes.items[i]))
			return &site->scopes.items[i];
	return NULL;
}

struct error *probe_site__need_debuginfo(const struct probe_site *site, const struct image *image)
{
	TRY(image__need_debuginfo(image, "for variables"));
	if (site->scopes.len)
		return NULL;
	return image__note_missing_dwo(image,
				       error__new("no debug info covers %s", site->function));
}

struct code_point probe_site__code_point(const struct probe_site *site, struct image *image)
{
	struct code_point point = { .address = site->address,
				    .function = site->scopes.items[0],
				    .cfi = image__cfi_at(image, site->address),
				    .view = site->view,
				    .wants_arguments = site->at_entry };
	uint64_t entry;

	point.at_entry = die__entry(&point.function, &entry) && entry == site->address;
	return point;
}

bool probe_site__is_in_prologue(const struct probe_site *site, struct image *image)
{
	uint64_t entry;

	return die__entry(site->scopes.items, &entry) && site->address >= entry &&
	       site->address < function__prologue_end(site->scopes.items, image, entry);
}

void probe_site__variables(const struct probe_site *site, struct variables *variables)
{
	for (size_t i = site->scopes.len; i--;) {
		variables__add_scope(variables, &site->scopes.items[i]);
		if (die__is_function(&site->scopes.items[i]))
			break;
	}
}

void probe_site__units(const struct probe_site *site, struct die_vec *units)
{
	Dwarf_Die declaration = die__declaration(probe_site__function(site)), unit;

	if (dwarf_diecu(probe_site__function(site), &unit, NULL, NULL))
		vec__push(units, unit);
	if (declaration.cu != probe_site__function(site)->cu &&
	    dwarf_diecu(&declaration, &unit, NULL, NULL))
		vec__push(units, unit);
}

void probe_site__add_globals(const struct probe_site *site, struct variables *variables)
{
	AUTO_VEC struct die_vec units = { 0 };

	probe_site__units(site, &units);
	vec__for_each(unit, &units)
		variables__add_scope(variables, unit);
}
