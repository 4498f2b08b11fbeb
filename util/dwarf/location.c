#include "util/dwarf/location.h"

#include <dwarf.h>
#include <limits.h>
#include <string.h>

#include "util/dwarf/die.h"
#include "util/dwarf/views.h"

struct expression {
	Dwarf_Attribute attribute; /* that holds it */
	Dwarf_Op *ops;
	size_t count;
};

/* The top of an expression's stack. We follow only expressions that need no more than that. */
struct evaluation {
	struct location top;
	bool is_value; /* as opposed to the address of the value */
};

static const struct location computed = { .kind = LOCATION_COMPUTED };

static struct evaluation evaluate(struct expression *expression, const struct code_point *point);

void location__load(struct location *location, int64_t offset)
{
	if (!location__is_known(location))
		return;
	if (location->load_count == LOCATION_MOST_LOADS) {
		*location = computed;
		return;
	}
	location->loads[location->load_count++] = (uint64_t)location->addend + offset;
	location->addend = 0;
}

static struct location based_on(enum location_kind kind, uint64_t base, int64_t addend)
{
	return (struct location){ .kind = kind, .base = base, .addend = addend };
}

static struct location plus(struct location location, uint64_t addend)
{
	location.addend = location.addend + addend;
	return location;
}

static bool expression_at(Dwarf_Die *die, unsigned int name, const struct code_point *point,
			  struct expression *expression)
{
	return dwarf_attr_integrate(die, name, &expression->attribute) &&
	       variable__expression_at_view(die, &expression->attribute, point->address,
					    point->view, &expression->ops, &expression->count);
}

struct location location__frame_address(const struct code_point *point)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct expression rule = { 0 };

	if (dwarf_cfi_addrframe(point->cfi, point->address, &frame) ||
	    dwarf_frame_cfa(frame, &rule.ops, &rule.count) || !rule.count)
		return computed;
	return evaluate(&rule, NULL).top;
}

static struct location frame_slot(const struct code_point *point, int64_t offset)
{
	Dwarf_Die function = point->function;
	struct expression base;

	if (!expression_at(&function, DW_AT_frame_base, point, &base) || !base.count)
		return computed;

	bool from_cfa = base.count == 1 && base.ops->atom == DW_OP_call_frame_cfa;
	struct location slot = from_cfa ? location__frame_address(point) :
					  evaluate(&base, NULL).top;

	/* What lies above the canonical frame address was put there by the caller. */
	slot.needs_prologue = !from_cfa || offset < 0;
	return plus(slot, offset);
}

static struct location indexed_address(struct expression *expression, Dwarf_Op *op)
{
	Dwarf_Attribute entry;
	Dwarf_Addr address;

	if (dwarf_getlocation_attr(&expression->attribute, op, &entry) ||
	    dwarf_formaddr(&entry, &address))
		return computed;
	return based_on(LOCATION_ADDRESS, address, 0);
}

static struct location constant_bytes(const Dwarf_Block *block)
{
	uint64_t value = 0;

	if (block->length > sizeof(value))
		return computed;
	memcpy(&value, block->data, block->length);
	return based_on(LOCATION_CONSTANT, value, 0);
}

static struct location implicit_value(struct expression *expression, Dwarf_Op *op)
{
	Dwarf_Block block;

	if (dwarf_getlocation_implicit_value(&expression->attribute, op, &block))
		return computed;
	return constant_bytes(&block);
}

/* What a register held on entry to the function is gone anywhere else. */
static struct location entry_value(struct expression *expression, Dwarf_Op *op,
				   const struct code_point *point)
{
	struct expression inner;

	if (!point || !point->at_entry)
		return (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	if (dwarf_getlocation_attr(&expression->attribute, op, &inner.attribute) ||
	    dwarf_getlocation(&inner.attribute, &inner.ops, &inner.count) || !inner.count)
		return computed;
	return evaluate(&inner, NULL).top;
}

static bool names_register(uint8_t atom)
{
	return (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx;
}

static bool names_base_register(uint8_t atom)
{
	return atom >= DW_OP_breg0 && atom <= DW_OP_breg31;
}

/* What @op pushes on an empty stack. @point is NULL in an expression within another. */
static struct location operand(struct expression *expression, Dwarf_Op *op,
			       const struct code_point *point)
{
	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
		return based_on(LOCATION_REGISTER, op->atom - DW_OP_reg0, 0);
	case DW_OP_regx:
		return based_on(LOCATION_REGISTER, op->number, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return based_on(LOCATION_REGISTER, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return based_on(LOCATION_REGISTER, op->number, op->number2);
	case DW_OP_fbreg:
		return point ? frame_slot(point, op->number) : computed;
	case DW_OP_lit0 ... DW_OP_lit31:
		return based_on(LOCATION_CONSTANT, op->atom - DW_OP_lit0, 0);
	case DW_OP_const1u ... DW_OP_consts:
		return based_on(LOCATION_CONSTANT, op->number, 0);
	case DW_OP_implicit_value:
		return implicit_value(expression, op);
	case DW_OP_addr:
		return based_on(LOCATION_ADDRESS, op->number, 0);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return indexed_address(expression, op);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(expression, op, point);
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
	case DW_OP_GNU_parameter_ref:
		return (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	default:
		return computed;
	}
}

/* @expression has at least one operation, and no pieces. */
static struct evaluation evaluate(struct expression *expression, const struct code_point *point)
{
	Dwarf_Op *op = expression->ops, *end = op + expression->count;
	struct evaluation state = {
		.top = operand(expression, op, point),
		.is_value = names_register(op->atom) || op->atom == DW_OP_implicit_value,
	};

	while (++op < end) {
		switch (op->atom) {
		case DW_OP_plus_uconst:
			state.top = plus(state.top, op->number);
			break;
		case DW_OP_deref:
			location__load(&state.top, 0);
			break;
		case DW_OP_stack_value:
			state.is_value = true;
			break;
		case DW_OP_form_tls_address:
		case DW_OP_GNU_push_tls_address:
			state.top.kind = LOCATION_THREAD_LOCAL;
			break;
		default:
			if (state.top.kind != LOCATION_OPTIMISED_OUT)
				state.top = computed;
		}
	}
	return state;
}

/* Narrows @expression to the piece that holds the bytes, and makes @offset relative to that. */
static bool select_piece(struct expression *expression, uint64_t *offset, uint64_t size)
{
	Dwarf_Op *start = expression->ops, *end = start + expression->count;

	for (Dwarf_Op *op = start; op < end; op++) {
		if (op->atom != DW_OP_piece)
			continue;
		if (*offset < op->number) {
			expression->ops = start;
			expression->count = op - start;
			return size <= op->number - *offset;
		}
		*offset -= op->number;
		start = op + 1;
	}
	/* Whatever follows the last piece was optimised out. */
	expression->ops = start;
	expression->count = end - start;
	return true;
}

static bool is_argument(Dwarf_Die *variable, const struct code_point *point)
{
	Dwarf_Die function = point->function;

	if (!point->wants_arguments || dwarf_tag(variable) != DW_TAG_formal_parameter)
		return false;
	die__for_each_child(child, &function)
		if (child->addr == variable->addr)
			return true;
	return false;
}

/* clang says how a bool is cut from its register. As an argument, the low byte is just that. */
static bool is_narrowed_register(const struct expression *expression)
{
	const Dwarf_Op *first = expression->ops, *last = first + expression->count - 1;

	for (const Dwarf_Op *op = first + 1; op < last; op++)
		if (op->atom != DW_OP_constu && op->atom != DW_OP_and && op->atom != DW_OP_convert)
			return false;
	return names_base_register(first->atom) && !first->number &&
	       last->atom == DW_OP_stack_value;
}

/* The bytes at @offset within a value that is not in memory. */
static struct location part_of(struct location value, uint64_t offset)
{
	if (!location__is_known(&value))
		return value;
	if (value.kind == LOCATION_CONSTANT && !value.load_count && offset < sizeof(value.base))
		return based_on(value.kind, (value.base + value.addend) >> offset * CHAR_BIT, 0);
	return offset ? computed : value;
}

static struct location constant_value(Dwarf_Attribute *attribute)
{
	Dwarf_Block block;
	uint64_t number;

	if (!dwarf_formblock(attribute, &block))
		return constant_bytes(&block);
	return dwarf_formudata(attribute, &number) ? computed :
						     based_on(LOCATION_CONSTANT, number, 0);
}

static struct location locate(Dwarf_Die *variable, const struct code_point *point, uint64_t offset,
			      uint64_t size)
{
	const struct location gone = { .kind = LOCATION_OPTIMISED_OUT };
	struct expression expression;
	Dwarf_Attribute constant;

	if (dwarf_attr_integrate(variable, DW_AT_const_value, &constant))
		return part_of(constant_value(&constant), offset);
	if (!expression_at(variable, DW_AT_location, point, &expression))
		return gone;
	if (!select_piece(&expression, &offset, size))
		return computed;
	if (!expression.count)
		return gone;
	if (size == 1 && is_narrowed_register(&expression) && is_argument(variable, point))
		return based_on(LOCATION_REGISTER, expression.ops->atom - DW_OP_breg0, 0);

	struct evaluation result = evaluate(&expression, point);

	if (result.is_value)
		return part_of(result.top, offset);
	/* A realigned frame's slots are given from a register that only the prologue sets. */
	if (names_base_register(expression.ops->atom) &&
	    !dwarf_formblock(&expression.attribute, &(Dwarf_Block){ 0 }))
		result.top.needs_prologue = true;
	location__load(&result.top, offset);
	return result.top;
}

static bool shares_register(Dwarf_Die *parameter, const struct code_point *point, uint64_t number)
{
	Dwarf_Die function = point->function;

	die__for_each_child(other, &function) {
		if (other->addr == parameter->addr || dwarf_tag(other) != DW_TAG_formal_parameter)
			continue;

		struct location location = locate(other, point, 0, 1);

		if (location.kind == LOCATION_REGISTER && location.base == number &&
		    !location.load_count)
			return true;
	}
	return false;
}

/* Whether a caller can have left @parameter at @location. */
static bool is_as_passed(Dwarf_Die *parameter, const struct code_point *point,
			 const struct location *location)
{
	return location->load_count || (location->kind == LOCATION_REGISTER && !location->addend &&
					!shares_register(parameter, point, location->base));
}

/*
 * If the body assigns to a parameter before its first instruction, LLVM gives the new value from
 * the entry on. So does gcc's link-time optimiser, for a parameter that it has dropped.
 */
static bool may_describe_later_value(Dwarf_Die *parameter)
{
	const char *producer = die__producer(parameter);

	return strstr(producer, "clang") || strstr(producer, "GNU GIMPLE");
}

struct location location__of(Dwarf_Die *variable, const struct code_point *point, uint64_t offset,
			     uint64_t size)
{
	struct location location = locate(variable, point, offset, size);

	if (is_argument(variable, point) && !is_as_passed(variable, point, &location) &&
	    may_describe_later_value(variable))
		return (struct location){ .kind = LOCATION_OPTIMISED_OUT };
	return location;
}
