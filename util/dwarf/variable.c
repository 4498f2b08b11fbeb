#include "util/dwarf/variable.h"

#include "util/dwarf/die.h"

enum { DEEPEST_NAMESPACE = 16 };

static bool abstract_origin(Dwarf_Die *die, Dwarf_Die *origin)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), origin);
}

static struct variable variable__from(Dwarf_Die *die)
{
	return (struct variable){ die__name(die), *die };
}

static void add_own_parameters(struct variables *variables, Dwarf_Die *function)
{
	die__for_each_child(child, function) {
		if (dwarf_tag(child) == DW_TAG_formal_parameter)
			vec__push(variables, variable__from(child));
		if (dwarf_tag(child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		die__for_each_child(packed, child)
			vec__push(variables, variable__from(packed));
	}
}

/* What @die is an instance of. Link-time optimisation puts two steps between them. */
static Dwarf_Die definition_of(Dwarf_Die *die)
{
	Dwarf_Die definition = *die;

	if (abstract_origin(&definition, &definition))
		abstract_origin(&definition, &definition);
	return definition;
}

bool variables__add_parameters(struct variables *variables, Dwarf_Die *function)
{
	AUTO_VEC struct variables placed = { 0 };
	Dwarf_Die definition = definition_of(function);
	size_t first = variables->len;

	/* An instance has the locations, but it may drop parameters and reorder the rest. */
	add_own_parameters(variables, &definition);
	add_own_parameters(&placed, function);
	vec__for_each(instance, &placed)
		for (size_t i = first; i < variables->len; i++)
			if (variables->items[i].die.addr == definition_of(&instance->die).addr)
				variables->items[i] = *instance;

	die__for_each_child(child, &definition)
		if (dwarf_tag(child) == DW_TAG_unspecified_parameters)
			return true;
	return false;
}

struct variable *variables__find(const struct variables *variables, const char *name)
{
	vec__for_each(variable, variables)
		if (variable->name && !strcmp(variable->name, name))
			return variable;
	return NULL;
}

/* The variables before @first are from inner scopes, and hide those of this one. */
static void add_visible(struct variables *variables, size_t first, struct variable variable)
{
	if (!variable.name)
		return;

	struct variable *known = variables__find(variables, variable.name);

	if (!known)
		vec__push(variables, variable);
	else if (known >= variables->items + first && dwarf_hasattr(&known->die, DW_AT_declaration))
		*known = variable;
}

static void add_declared(struct variables *variables, size_t first, Dwarf_Die *scope, int depth)
{
	die__for_each_child(child, scope) {
		if (dwarf_tag(child) == DW_TAG_variable &&
		    !dwarf_hasattr_integrate(child, DW_AT_artificial))
			add_visible(variables, first, variable__from(child));
		else if (dwarf_tag(child) == DW_TAG_namespace && depth < DEEPEST_NAMESPACE)
			add_declared(variables, first, child, depth + 1);
	}
}

void variables__add_scope(struct variables *variables, Dwarf_Die *scope)
{
	AUTO_VEC struct variables parameters = { 0 };
	Dwarf_Die definition = definition_of(scope);
	size_t first = variables->len;

	variables__add_parameters(&parameters, scope);
	vec__for_each(parameter, &parameters)
		add_visible(variables, first, *parameter);
	add_declared(variables, first, scope, 0);
	/* Static variables, and those that were optimised out, may be in the definition alone. */
	if (definition.addr != scope->addr)
		add_declared(variables, first, &definition, 0);
}
