#include "util/dwarf/passing.h"

#include "util/dwarf/die.h"
#include "util/dwarf/shape.h"
#include "util/dwarf/variable.h"

static bool lacks_prototype(Dwarf_Die *function)
{
	static const int dialects_of_c[] = { DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11 };
	Dwarf_Die declaration = die__declaration(function), unit;

	if (dwarf_hasattr_integrate(function, DW_AT_prototyped) ||
	    !dwarf_diecu(&declaration, &unit, NULL, NULL))
		return false;
	array__for_each(dialect, dialects_of_c)
		if (dwarf_srclang(&unit) == *dialect)
			return true;
	return false;
}

struct type parameter__passed_type(Dwarf_Die *parameter, Dwarf_Die *function)
{
	struct type type = type__of(parameter);

	if (type.kind == TYPE_FLOAT && type.size == sizeof(float) && lacks_prototype(function))
		type.size = sizeof(double);
	return type;
}

/* Whether a parameter that the convention puts in a register is in another, or on the stack. */
static bool contradicts(const struct location *location, const struct value_place *place,
			const struct arch_convention *convention)
{
	if (place->kind != PLACE_REGISTERS || location->kind != LOCATION_REGISTER ||
	    location->needs_prologue)
		return false;
	if (location->load_count)
		return location->load_count == 1 && location->base == convention->stack_pointer;
	return convention->is_argument_register(location->base) &&
	       location->base != place->pieces[0].reg;
}

bool code_point__has_other_convention(const struct code_point *entry,
				      const struct arch_convention *convention)
{
	AUTO_VEC struct variables parameters = { 0 };
	struct argument_cursor cursor = { 0 };
	Dwarf_Die function = entry->function;
	struct type type = type__of(&function);
	struct shape shape = shape__of(&type);
	Dwarf_Attribute attribute;
	Dwarf_Word declared = DW_CC_normal;

	dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_calling_convention, &attribute),
			&declared);
	if (declared != DW_CC_normal)
		return true;
	convention->place_result(&cursor, &shape);
	variables__add_parameters(&parameters, &function);
	vec__for_each(parameter, &parameters) {
		struct location location = location__of(&parameter->die, entry, 0, 1);

		/* The optimiser may have dropped it, and then the others move up. */
		if (location.kind != LOCATION_REGISTER)
			return false;
		type = parameter__passed_type(&parameter->die, &function);
		shape = shape__of(&type);

		struct value_place place = convention->place_argument(&cursor, &shape);

		if (!shape.is_aggregate && contradicts(&location, &place, convention))
			return true;
	}
	return false;
}
