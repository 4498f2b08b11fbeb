/*
 * Signatures from DWARF. The calling convention places the arguments. Where it cannot, or the
 * optimiser may have dropped some, DWARF's locations come first.
 */
#include "util/calls/signature.h"

#include "util/dwarf/die.h"
#include "util/dwarf/shape.h"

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

/* As opposed to a slot in a realigned frame, given from the stack pointer that the body has. */
static bool is_frame_slot(struct variable *variable, const struct function_body *body)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_getlocation_addr(dwarf_attr(&variable->die, DW_AT_location, &attribute),
				      body->callee.entry.address, &ops, &count, 1) > 0 &&
	       count && ops->atom == DW_OP_fbreg;
}

/* Some lists of locations start only after the instrumentation. */
static struct location first_location(struct variable *variable, const struct function_body *body,
				      uint64_t offset, uint64_t size)
{
	struct code_point later = body->callee.entry;
	struct location location = location__of(&variable->die, &body->callee.entry, offset, size);

	if (location.load_count && !is_frame_slot(variable, body))
		location.needs_prologue = true;
	if (location.kind != LOCATION_OPTIMISED_OUT)
		return location;
	later.address = body->hook_site;
	location = location__of(&variable->die, &later, offset, size);
	return location.load_count ? (struct location){ .kind = LOCATION_COMPUTED } : location;
}

static bool is_fixed(const struct location *location)
{
	return location->kind == LOCATION_CONSTANT || location->kind == LOCATION_ADDRESS;
}

/* Moves @parameter to @location, if that is a place where a caller can have put it. */
static void follow_location(struct parameter *parameter, const struct location *location,
			    const struct arch_convention *convention)
{
	if (is_fixed(location) && !location->load_count) {
		parameter->is_constant = true;
		parameter->is_address = location->kind == LOCATION_ADDRESS;
		parameter->constant = location->base + location->addend;
	}
	if (location->kind != LOCATION_REGISTER || location->addend || location->needs_prologue)
		return;
	if (!location->load_count && convention->is_argument_register(location->base))
		parameter->place = (struct value_place){ PLACE_REGISTERS,
							 .pieces[0].reg = location->base };
	if (location->load_count == 1 && location->base == convention->stack_pointer &&
	    location->loads[0] > 0)
		parameter->place = (struct value_place){
			PLACE_STACK, .stack_offset = location->loads[0] - sizeof(uint64_t)
		};
}

/* Returns whether the optimiser may have dropped the argument, so that the next ones move up. */
static bool consult_location(struct parameter *parameter, struct variable *variable,
			     const struct function_body *body,
			     const struct arch_convention *convention)
{
	uint64_t size = type__of(&variable->die).size;
	bool fits_a_word = size <= PLACE_PIECE_SIZE && parameter->type.kind != VALUE_OPAQUE;
	struct location location = first_location(variable, body, 0, MIN(size, 1));
	bool may_be_dropped = location.kind == LOCATION_OPTIMISED_OUT || is_fixed(&location);

	/* Of a value in two registers, a caller may set only the half that is used. */
	if (parameter->place.kind == PLACE_REGISTERS && value_type__pieces(&parameter->type) == 2)
		may_be_dropped |= first_location(variable, body, PLACE_PIECE_SIZE, 1).kind !=
				  LOCATION_REGISTER;
	if (may_be_dropped)
		parameter->place.kind = PLACE_NOWHERE;
	if (fits_a_word)
		follow_location(parameter, &location, convention);
	return may_be_dropped;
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

void signature__from_dwarf(struct signature *signature, const struct arch_convention *convention,
			   const struct function_body *body)
{
	SCOPED(passing) struct passing passing = { 0 };
	Dwarf_Die function = body->callee.entry.function;
	struct type result = type__of(&function);
	enum result_fate fate = callee__result_fate(&body->callee);
	bool has_moved_up = false;

	passing__find(&passing, &body->callee, convention);
	signature->has_result = result.kind != TYPE_VOID && fate != RESULT_REWRITTEN;
	if (signature->has_result)
		signature->result.type = value_type__of(&result);
	if (fate == RESULT_KEPT)
		signature->result.place = passing.result;

	vec__for_each(passed, &passing.parameters) {
		struct parameter *argument = vec__extend(&signature->arguments, 1);

		argument->type = value_type__of(&passed->type);
		if (!has_moved_up)
			argument->place = passed->place;
		if (!passing.has_every_argument || argument->place.kind == PLACE_NOWHERE)
			has_moved_up |= consult_location(argument, &passed->variable, body,
							 convention) &&
					!passing.has_every_argument;
		/* Under ms_abi, a caller's slot may be only room for the prologue to fill. */
		if (passing.has_other_convention && argument->place.kind == PLACE_STACK)
			argument->place.kind = PLACE_NOWHERE;
		follow_prologue(argument, body, convention);
	}
}
