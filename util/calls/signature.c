/*
 * Signatures from DWARF. A function that other files can call follows the calling convention. One
 * that they cannot may have lost arguments to the optimiser, so there DWARF's locations come first.
 */
#include "util/calls/signature.h"

#include "util/dwarf/die.h"
#include "util/dwarf/passing.h"
#include "util/dwarf/shape.h"
#include "util/dwarf/variable.h"
#include "util/symbol/demangle.h"

enum { EXTENDED_SIZE = 10 };

void signature__deinit(struct signature *signature)
{
	vec__for_each(argument, &signature->arguments)
		vec__free(&argument->type.enumerators);
	vec__free(&signature->arguments);
	vec__free(&signature->result.type.enumerators);
}

static struct value_type opaque(const struct type *type)
{
	Dwarf_Die die = type->die, written = type->written;
	const char *name = die.addr ? dwarf_diename(&die) : NULL;

	return (struct value_type){ VALUE_OPAQUE, .name = name ?: dwarf_diename(&written) ?: "" };
}

static struct value_type value_type__of(const struct type *type)
{
	struct value_type value = { .size = MIN(type->size, UINT8_MAX) };
	Dwarf_Die die = type->die;

	switch (type->kind) {
	case TYPE_CHAR:
		/* The signed and unsigned kinds are small numbers, such as uint8_t. */
		if (!strcmp(dwarf_diename(&die) ?: "", "char")) {
			value.kind = VALUE_CHAR;
			break;
		}
		__attribute__((fallthrough));
	case TYPE_INTEGER:
		value.kind = type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
		break;
	case TYPE_BOOL:
		value.kind = VALUE_BOOL;
		break;
	case TYPE_ENUM:
		value.kind = type->is_signed ? VALUE_ENUM : VALUE_UNSIGNED_ENUM;
		break;
	case TYPE_FLOAT:
		value.kind = VALUE_FLOAT;
		value.size = type__is_long_double(type) ? EXTENDED_SIZE : value.size;
		break;
	case TYPE_POINTER:
	case TYPE_REFERENCE:
		value.kind = VALUE_POINTER;
		break;
	case TYPE_STRING:
		return (struct value_type){ .kind = VALUE_STRING };
	case TYPE_FUNCTION_POINTER:
		return (struct value_type){ .kind = VALUE_FUNCTION, .size = FUNCTION_VALUE_SIZE };
	default:
		return opaque(type);
	}
	if (!value_kind__allows(value.kind, value.size))
		return opaque(type);
	type__enumerators(type, &value.enumerators);
	return value;
}

static bool has_flag(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	bool flag = false;

	dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag);
	return flag;
}

/* gcc marks the copies whose parameters it changed by their names, and clang by an attribute. */
static bool was_rewritten(const struct function_body *body, bool result_only)
{
	Dwarf_Die function = body->entry.function;
	Dwarf_Attribute attribute;
	Dwarf_Word convention = DW_CC_normal;

	dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_calling_convention, &attribute),
			&convention);
	return convention != DW_CC_normal || strstr(body->symbol, ".isra.") ||
	       strstr(body->symbol, ".part.") ||
	       (!result_only && strstr(body->symbol, ".constprop."));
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

/* As opposed to a slot in a realigned frame, given from the stack pointer that the body has. */
static bool is_frame_slot(struct variable *variable, const struct function_body *body)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_getlocation_addr(dwarf_attr(&variable->die, DW_AT_location, &attribute),
				      body->entry.address, &ops, &count, 1) > 0 &&
	       count && ops->atom == DW_OP_fbreg;
}

/* Some lists of locations start only after the instrumentation. */
static struct location first_location(struct variable *variable, const struct function_body *body,
				      uint64_t size)
{
	struct code_point later = { body->hook_site, body->entry.function, .cfi = body->entry.cfi };
	struct location location = location__of(&variable->die, &body->entry, 0, size);

	if (location.load_count && !is_frame_slot(variable, body))
		location.needs_prologue = true;
	if (location.kind != LOCATION_OPTIMISED_OUT)
		return location;
	location = location__of(&variable->die, &later, 0, size);
	return location.load_count ? (struct location){ .kind = LOCATION_COMPUTED } : location;
}

static bool is_fixed(const struct location *location)
{
	return location->kind == LOCATION_CONSTANT || location->kind == LOCATION_ADDRESS;
}

/* Moves @parameter to @location, if that is a place where a caller can have put it. */
static bool follow_location(struct parameter *parameter, const struct location *location,
			    const struct arch_convention *convention)
{
	if (is_fixed(location) && !location->load_count) {
		parameter->is_constant = true;
		parameter->is_address = location->kind == LOCATION_ADDRESS;
		parameter->constant = location->base + location->addend;
		return true;
	}
	if (location->kind != LOCATION_REGISTER || location->addend || location->needs_prologue)
		return false;
	if (!location->load_count && convention->is_argument_register(location->base)) {
		parameter->place = (struct value_place){ PLACE_REGISTERS,
							 .pieces[0].reg = location->base };
		return true;
	}
	if (location->load_count == 1 && location->base == convention->stack_pointer &&
	    location->loads[0] > 0) {
		parameter->place = (struct value_place){
			PLACE_STACK, .stack_offset = location->loads[0] - sizeof(uint64_t)
		};
		return true;
	}
	return false;
}

/* Returns whether the convention still holds for the arguments that follow. */
static bool consult_location(struct parameter *parameter, struct variable *variable,
			     const struct function_body *body,
			     const struct arch_convention *convention, bool conventional)
{
	uint64_t size = type__of(&variable->die).size;
	bool fits_a_word = size <= PLACE_PIECE_SIZE && parameter->type.kind != VALUE_OPAQUE;
	struct location location = first_location(variable, body, MIN(size, 1));

	if (location.kind == LOCATION_OPTIMISED_OUT || is_fixed(&location))
		conventional = false;
	if (!(fits_a_word && follow_location(parameter, &location, convention)) && !conventional)
		parameter->place.kind = PLACE_NOWHERE;
	return conventional;
}

/* By the time of the hook, an argument's register may have been put to another use. */
static void follow_prologue(struct parameter *parameter, const struct function_body *body,
			    const struct arch_convention *convention)
{
	struct value_place *place = &parameter->place;

	if (!body->prologue || place->kind != PLACE_REGISTERS ||
	    parameter->type.kind == VALUE_OPAQUE)
		return;

	struct value_place first = convention->follow_prologue(body->prologue, body->prologue_size,
							       place->pieces[0].reg);

	if (value_type__pieces(&parameter->type) == 1) {
		*place = first;
		return;
	}

	struct value_place second = convention->follow_prologue(body->prologue, body->prologue_size,
								place->pieces[1].reg);

	place->kind = first.kind == PLACE_REGISTERS && second.kind == PLACE_REGISTERS ?
			      PLACE_REGISTERS :
			      PLACE_NOWHERE;
	place->pieces[0] = first.pieces[0];
	place->pieces[1] = second.pieces[0];
}

/* The major version of the clang that compiled @die; 0 for another compiler. */
static long clang_version(Dwarf_Die *die)
{
	static const char mark[] = "clang version ";
	const char *found = strstr(die__producer(die), mark);

	return found ? strtol(found + strlen(mark), NULL, 10) : 0;
}

/*
 * clang's callers do not pass what a function in their file never uses, even a public one. A wider
 * value may lack a location although it is used.
 */
static bool is_left_unset(struct variable *parameter)
{
	return !dwarf_hasattr(&parameter->die, DW_AT_location) &&
	       type__of(&parameter->die).size <= PLACE_PIECE_SIZE && clang_version(&parameter->die);
}

/* Before version 15, clang drops a result that no caller uses, and does not say that it has. */
static bool may_lack_result(Dwarf_Die *function)
{
	long version = clang_version(function);
	bool optimised = has_flag(function, DW_AT_call_all_calls) ||
			 has_flag(function, DW_AT_GNU_all_call_sites);

	return version && version < 15 && optimised && !has_flag(function, DW_AT_external);
}

void signature__from_dwarf(struct signature *signature, const struct arch_convention *convention,
			   const struct function_body *body)
{
	AUTO_VEC struct variables variables = { 0 };
	Dwarf_Die function = body->entry.function;
	struct argument_cursor cursor = { 0 };
	struct type type = type__of(&function);
	struct shape shape = shape__of(&type);
	struct value_place place = convention->place_result(&cursor, &shape);

	/* A result that no caller uses may not be computed at all. */
	signature->has_result = type.kind != TYPE_VOID && !was_rewritten(body, true);
	if (may_lack_result(&function))
		place.kind = PLACE_NOWHERE;
	if (signature->has_result)
		signature->result = (struct parameter){ .type = value_type__of(&type), place };

	variables__add_parameters(&variables, &function);

	bool is_foreign = !was_rewritten(body, false) &&
			  code_point__has_other_convention(&body->entry, convention);
	bool conventional = !is_foreign && !was_rewritten(body, false) &&
			    !lacks_parameters(&variables, body->symbol);
	bool is_public = conventional && has_flag(&function, DW_AT_external);

	vec__for_each(variable, &variables) {
		if (is_of_another_variant(variable))
			continue;

		struct parameter *argument = vec__extend(&signature->arguments, 1);

		type = parameter__passed_type(&variable->die, &function);
		shape = shape__of(&type);
		argument->type = value_type__of(&type);
		argument->place = convention->place_argument(&cursor, &shape);
		if (!is_public)
			conventional = consult_location(argument, variable, body, convention,
							conventional);
		else if (is_left_unset(variable))
			argument->place.kind = PLACE_NOWHERE;
		/*
		 * Under ms_abi, a slot of the caller's may be only room for the prologue to fill.
		 */
		if (is_foreign && argument->place.kind == PLACE_STACK)
			argument->place.kind = PLACE_NOWHERE;
		follow_prologue(argument, body, convention);
	}
}
