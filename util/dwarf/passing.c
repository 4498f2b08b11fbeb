#include "util/dwarf/passing.h"

#include "util/dwarf/die.h"
#include "util/dwarf/shape.h"
#include "util/symbol/demangle.h"

static bool has_flag(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	bool flag = false;

	dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag);
	return flag;
}

static Dwarf_Word declared_convention(Dwarf_Die function)
{
	Dwarf_Attribute attribute;
	Dwarf_Word convention = DW_CC_normal;

	dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_calling_convention, &attribute),
			&convention);
	return convention;
}

/*
 * gcc marks the copies whose signatures it changed by their names, and clang by an attribute. The
 * parts that clang makes of a coroutine claim its signature, and take only its frame.
 */
static bool was_rewritten(const struct callee *callee)
{
	static const char *const marks[] = { ".isra.", ".part.", ".resume", ".destroy",
					     ".cleanup" };

	array__for_each(mark, marks)
		if (strstr(callee->symbol, *mark))
			return true;
	return declared_convention(callee->entry.function) == DW_CC_nocall;
}

static bool is_public(const struct callee *callee)
{
	Dwarf_Die function = callee->entry.function;

	return callee->is_global && has_flag(&function, DW_AT_external);
}

/* The major version of the clang that optimised @function; 0 if none did. */
static long optimising_clang(Dwarf_Die function)
{
	static const char mark[] = "clang version ";
	const char *found = strstr(die__producer(&function), mark);

	return found && die__lists_calls(&function) ? strtol(found + strlen(mark), NULL, 10) : 0;
}

enum result_fate callee__result_fate(const struct callee *callee)
{
	enum { FIRST_CLANG_TO_TELL = 15 };
	long clang = optimising_clang(callee->entry.function);

	if (was_rewritten(callee))
		return RESULT_REWRITTEN;
	return clang && clang < FIRST_CLANG_TO_TELL && !is_public(callee) ? RESULT_IN_DOUBT :
									    RESULT_KEPT;
}

/* gcc describes all variants of a constructor at once, with parameters that only some have. */
static bool is_of_another_variant(struct variable *variable)
{
	return variable->name &&
	       (!strcmp(variable->name, "__in_chrg") || !strcmp(variable->name, "__vtt_parm")) &&
	       !dwarf_hasattr(&variable->die, DW_AT_abstract_origin) &&
	       !dwarf_hasattr(&variable->die, DW_AT_location);
}

/* How many parameters a mangled name tells of, or 0. */
static size_t count_mangled_parameters(const char *symbol)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	const char *start = demangle(symbol, true, &text) ? strbuf__text(&text) : "";
	const char *end = strrchr(start, ')');
	size_t commas = 0;
	int depth = 0;

	for (const char *at = end; at && at > start; at--) {
		depth += !!strchr(")>", *at) - !!strchr("(<", *at);
		commas += depth == 1 && *at == ',';
		if (!depth)
			return commas + (at + 1 < end && end[-1] != '.');
	}
	return 0;
}

/* Without optimisation, clang omits a parameter of a class type that the function does not use. */
static bool lacks_parameters(const struct variables *variables, const char *symbol)
{
	size_t written = 0;

	vec__for_each(variable, variables)
		written += !has_flag(&variable->die, DW_AT_artificial);
	return written < count_mangled_parameters(symbol);
}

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

/* Without a prototype, callers pass a float as a double. */
static struct type passed_type(Dwarf_Die *parameter, Dwarf_Die *function)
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

/* clang declares another convention. With gcc, it shows only in where the parameters are. */
static bool has_other_convention(const struct passing *passing, const struct code_point *entry,
				 const struct arch_convention *convention)
{
	if (declared_convention(entry->function) != DW_CC_normal)
		return true;
	vec__for_each(passed, &passing->parameters) {
		struct location location = location__of(&passed->variable.die, entry, 0, 1);

		/* The optimiser may have dropped it, and then the others move up. */
		if (location.kind != LOCATION_REGISTER)
			return false;
		if (passed->type.kind != TYPE_STRUCT && passed->type.kind != TYPE_UNION &&
		    contradicts(&location, &passed->place, convention))
			return true;
	}
	return false;
}

void passing__find(struct passing *passing, const struct callee *callee,
		   const struct arch_convention *convention)
{
	AUTO_VEC struct variables variables = { 0 };
	struct argument_cursor cursor = { 0 };
	Dwarf_Die function = callee->entry.function;
	struct type type = type__of(&function);
	struct shape shape = shape__of(&type);
	bool is_clone = was_rewritten(callee) || strstr(callee->symbol, ".constprop.");

	passing->result = convention->place_result(&cursor, &shape);
	variables__add_parameters(&variables, &function);
	vec__for_each(variable, &variables) {
		if (is_of_another_variant(variable))
			continue;
		type = passed_type(&variable->die, &function);
		shape = shape__of(&type);
		vec__push(&passing->parameters,
			  (struct passed_parameter){ *variable, type,
						     convention->place_argument(&cursor, &shape) });
	}
	passing->has_other_convention = !is_clone &&
					has_other_convention(passing, &callee->entry, convention);
	if (passing->has_other_convention && type__of(&function).size > PLACE_PIECE_SIZE)
		passing->result.kind = PLACE_NOWHERE;
	/* clang's callers omit what a function in their file never uses, even a public one. */
	passing->has_every_argument = is_public(callee) && !optimising_clang(function);
	if (is_clone || passing->has_other_convention ||
	    lacks_parameters(&variables, callee->symbol))
		vec__for_each(passed, &passing->parameters)
			passed->place.kind = PLACE_NOWHERE;
}

void passing__deinit(struct passing *passing)
{
	vec__free(&passing->parameters);
}
