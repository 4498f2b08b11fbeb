#include "util/probe/lookup.h"

#include "util/base/parse.h"
#include "util/base/text.h"

#define SEPARATOR "::"

enum { DEEPEST_NAMESPACE = 16 };

/* How well a global fits a name. One that encloses the function gains its scope's length. */
enum { FITS_NOT, FITS_ELSEWHERE, FITS_ENCLOSING };

/* The choice among the globals of one name. */
struct global_search {
	const char *name; /* as typed */
	struct strbuf function; /* the qualified name of the one that it is used in */
	Dwarf_CU *source; /* the unit that declares that function */
	size_t fit;
	Dwarf_Die best;
	struct strbuf best_name, other_name; /* the other one fits no worse */
};

static void global_search__deinit(struct global_search *search)
{
	strbuf__deinit(&search->function);
	strbuf__deinit(&search->best_name);
	strbuf__deinit(&search->other_name);
}

static bool is_declaration(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_declaration);
}

/* Appends what @scope and its namespaces have with @tag and the unqualified @name. */
static void collect(Dwarf_Die *scope, int tag, const char *name, int depth, struct die_vec *found)
{
	die__for_each_child(child, scope) {
		if (dwarf_tag(child) == tag && !strcmp(die__name(child) ?: "", name))
			vec__push(found, *child);
		else if (dwarf_tag(child) == DW_TAG_namespace && depth < DEEPEST_NAMESPACE)
			collect(child, tag, name, depth + 1, found);
	}
}

/* The same, for the definitions in unit @number that other units can refer to. */
static void collect_shared(struct image *image, uint32_t number, int tag, const char *name,
			   struct die_vec *found)
{
	struct debug_unit unit = debuginfo__unit(image->debuginfo, number);
	AUTO_VEC struct die_vec all = { 0 };

	collect(&unit.die, tag, name, 0, &all);
	vec__for_each(die, &all)
		if (!is_declaration(die) &&
		    (tag != DW_TAG_variable || (dwarf_hasattr(die, DW_AT_location) &&
						dwarf_hasattr_integrate(die, DW_AT_external))))
			vec__push(found, *die);
}

/* Two files of a C program may each have a struct of their own under one name. */
static bool are_declared_together(Dwarf_Die *a, Dwarf_Die *b)
{
	return die__decl_line(a) == die__decl_line(b) && dwarf_bytesize(a) == dwarf_bytesize(b) &&
	       !strcmp(text__basename(die__decl_file(a) ?: ""),
		       text__basename(die__decl_file(b) ?: ""));
}

bool image__find_definition(struct image *image, Dwarf_Die *die)
{
	SCOPED(strbuf) struct strbuf wanted = { 0 }, name = { 0 };
	AUTO_VEC struct die_vec candidates = { 0 };
	Dwarf_Die *found = NULL;

	if (!die__name(die))
		return false;
	die__qualified_name(die, &wanted);
	for (uint32_t i = 0; i < debuginfo__unit_count(image->debuginfo); i++)
		collect_shared(image, i, dwarf_tag(die), die__name(die), &candidates);
	vec__for_each(candidate, &candidates) {
		strbuf__clear(&name);
		die__qualified_name(candidate, &name);
		if (strcmp(strbuf__text(&name), strbuf__text(&wanted)) != 0)
			continue;
		if (found && dwarf_tag(die) != DW_TAG_variable &&
		    !are_declared_together(found, candidate))
			return false;
		found = found ?: candidate;
	}
	if (found)
		*die = *found;
	return found;
}

static size_t fit_of(struct global_search *search, const char *qualified)
{
	if (text__starts_with(search->name, SEPARATOR))
		return strcmp(search->name + strlen(SEPARATOR), qualified) ? FITS_NOT :
									     FITS_ENCLOSING;
	if (!text__ends_with(qualified, search->name))
		return FITS_NOT;

	size_t scope = strlen(qualified) - strlen(search->name);

	if (scope && qualified[scope - 1] != ':')
		return FITS_NOT;
	return strncmp(qualified, strbuf__text(&search->function), scope) ? FITS_ELSEWHERE :
									    FITS_ENCLOSING + scope;
}

static void global_search__consider(struct global_search *search, Dwarf_Die *die)
{
	SCOPED(strbuf) struct strbuf name = { 0 };

	die__qualified_name(die, &name);

	size_t fit = fit_of(search, strbuf__text(&name));

	/* Link-time optimisation brings the static variables of many files into one unit. */
	if (!dwarf_hasattr_integrate(die, DW_AT_external) &&
	    die__declaration(die).cu != search->source)
		fit = MIN(fit, FITS_ELSEWHERE);
	if (fit == FITS_NOT || fit < search->fit)
		return;
	if (fit > search->fit) {
		search->fit = fit;
		search->best = *die;
		strbuf__clear(&search->other_name);
		strbuf__clear(&search->best_name);
		strbuf__puts(&search->best_name, strbuf__text(&name));
	} else if (strcmp(strbuf__text(&name), strbuf__text(&search->best_name)) != 0) {
		strbuf__clear(&search->other_name);
		strbuf__puts(&search->other_name, strbuf__text(&name));
	} else if (is_declaration(&search->best)) {
		search->best = *die;
	}
}

static void global_search__run(struct global_search *search, const struct probe_site *site,
			       struct image *image)
{
	const char *colon = strrchr(search->name, ':'), *name = colon ? colon + 1 : search->name;
	AUTO_VEC struct die_vec units = { 0 }, own = { 0 }, others = { 0 };

	die__qualified_name(probe_site__function(site), &search->function);
	search->source = die__declaration(probe_site__function(site)).cu;
	probe_site__units(site, &units);
	vec__for_each(unit, &units)
		collect(unit, DW_TAG_variable, name, 0, &own);
	vec__for_each(die, &own)
		global_search__consider(search, die);
	/*
	 * Compilers need not declare what a file takes from others, and in C none can fit better.
	 */
	if (search->fit >= FITS_ENCLOSING && !strstr(strbuf__text(&search->function), SEPARATOR))
		return;
	for (uint32_t i = 0; i < debuginfo__unit_count(image->debuginfo); i++)
		collect_shared(image, i, DW_TAG_variable, name, &others);
	vec__for_each(die, &others)
		global_search__consider(search, die);
}

static struct error *unknown_variable(const struct probe_site *site, const char *name)
{
	AUTO_VEC struct variables visible = { 0 };
	struct suggestion suggestion = { .typed = name };

	probe_site__variables(site, &visible);
	probe_site__add_globals(site, &visible);
	vec__for_each(known, &visible)
		suggestion__consider(&suggestion, known->name);
	return suggestion__error(&suggestion, "variable", "-V lists those in scope");
}

static struct error *find_global(const struct probe_site *site, struct image *image,
				 struct variable *variable)
{
	SCOPED(global_search) struct global_search search = { .name = variable->name };

	global_search__run(&search, site, image);
	if (search.fit == FITS_NOT)
		return unknown_variable(site, variable->name);
	if (search.other_name.len)
		return error__new("%s could be %s or %s; say which", variable->name,
				  strbuf__text(&search.best_name),
				  strbuf__text(&search.other_name));
	variable->die = search.best;
	return NULL;
}

static bool is_member_of(const struct variable *object, const char *name)
{
	AUTO_VEC struct members members = { 0 };
	Dwarf_Die die = object->die;
	struct type pointer = type__of(&die), class = type__target(&pointer);

	if (class.kind == TYPE_STRUCT)
		type__named_members(&class, &members);
	vec__for_each(member, &members)
		if (!strcmp(member->name, name))
			return true;
	return false;
}

struct error *probe_site__find_variable(const struct probe_site *site, struct image *image,
					const char *name, struct variable *variable)
{
	AUTO_VEC struct variables locals = { 0 };

	probe_site__variables(site, &locals);

	const struct variable *local = variables__find(&locals, name);
	const struct variable *this = variables__find(&locals, "this");

	if (!local && this && is_member_of(this, name))
		return error__new("%s is a member here; write this->%s", name, name);
	*variable = local ? *local : (struct variable){ .name = name };
	if (!local)
		TRY(find_global(site, image, variable));
	if (is_declaration(&variable->die) && !image__find_definition(image, &variable->die))
		return error__new(
			"%s is defined in another binary, or in a file without debug info", name);
	return NULL;
}
