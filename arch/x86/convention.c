/* The System V ABI for x86-64, section 3.2.3. */
#include "arch/convention.h"

#include "arch/x86/prologue.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, XMM0 = 17, ST0 = 33 };
enum { EIGHTBYTE = 8, FLOAT_REGISTERS = 8 };

static const uint8_t integer_arguments[] = { RDI, RSI, RDX, RCX, R8, R9 };
static const uint8_t integer_results[] = { RAX, RDX };

enum abi_class { NO_CLASS, INTEGER, SSE, SSE_UP, X87, MEMORY };

struct classes {
	enum abi_class of[PLACE_PIECES];
};

static enum abi_class merge(enum abi_class a, enum abi_class b)
{
	if (a == b || a == NO_CLASS)
		return b;
	if (a == MEMORY)
		return MEMORY;
	if (a == INTEGER || b == INTEGER)
		return INTEGER;
	return a == X87 || b == X87 ? MEMORY : SSE;
}

static struct classes classify(const struct shape *shape)
{
	static const enum abi_class first[] = { INTEGER, SSE, X87 },
				    rest[] = { INTEGER, SSE_UP, X87 };
	const struct scalar *scalars = shape->scalars;
	struct classes classes = { 0 };

	if (shape->size > PLACE_PIECES * EIGHTBYTE || shape->is_packed)
		return (struct classes){ { MEMORY, MEMORY } };
	for (const struct scalar *each = scalars; each < scalars + shape->scalar_count; each++) {
		uint32_t start = each->offset / EIGHTBYTE;
		uint32_t end = MIN(howmany(each->offset + each->size, EIGHTBYTE), PLACE_PIECES);

		for (uint32_t i = start; i < end; i++)
			classes.of[i] = merge(classes.of[i],
					      (i == start ? first : rest)[each->kind]);
	}
	if (classes.of[0] == MEMORY || classes.of[1] == MEMORY ||
	    (classes.of[0] == X87) != (classes.of[1] == X87))
		return (struct classes){ { MEMORY, MEMORY } };
	if (classes.of[1] == SSE_UP && classes.of[0] != SSE)
		classes.of[1] = SSE;
	return classes;
}

static uint32_t count(struct classes classes, enum abi_class wanted)
{
	return (classes.of[0] == wanted) + (classes.of[1] == wanted);
}

static struct value_place in_registers(struct classes classes, const uint8_t *integers,
				       struct argument_cursor *cursor)
{
	struct value_place place = { .kind = PLACE_REGISTERS };

	for (int i = 0; i < PLACE_PIECES; i++) {
		if (classes.of[i] == INTEGER) {
			place.pieces[i].reg = integers[cursor->integers++];
		} else if (classes.of[i] == SSE) {
			place.pieces[i].reg = XMM0 + cursor->floats++;
		} else if (classes.of[i] != NO_CLASS) {
			place.pieces[i].reg = classes.of[i] == X87 ? ST0 : place.pieces[0].reg;
			place.pieces[i].offset = i * EIGHTBYTE;
		}
	}
	return place;
}

static struct value_place place_argument(struct argument_cursor *cursor, const struct shape *shape)
{
	static const struct shape address = { .size = EIGHTBYTE,
					      .scalars = { { SCALAR_INTEGER, 0, EIGHTBYTE } },
					      .scalar_count = 1 };

	cursor->is_lost |= shape->is_in_doubt;
	if (cursor->is_lost)
		return (struct value_place){ .kind = PLACE_NOWHERE };
	if (shape->by_reference) {
		place_argument(cursor, &address);
		return (struct value_place){ .kind = PLACE_NOWHERE };
	}

	struct classes classes = classify(shape);

	if (classes.of[0] != MEMORY && classes.of[0] != X87 &&
	    cursor->integers + count(classes, INTEGER) <= ARRAY_SIZE(integer_arguments) &&
	    cursor->floats + count(classes, SSE) <= FLOAT_REGISTERS)
		return in_registers(classes, integer_arguments, cursor);

	/* Before version 18, clang splits an __int128 that finds one register, and aligns none. */
	if (!shape->is_aggregate && classes.of[1] == INTEGER && shape->alignment > EIGHTBYTE) {
		cursor->is_lost = true;
		return (struct value_place){ .kind = PLACE_NOWHERE };
	}

	uint64_t offset = roundup(cursor->stack, MAX(shape->alignment, EIGHTBYTE));

	cursor->stack = offset + shape->size;
	return (struct value_place){ PLACE_STACK, .stack_offset = offset };
}

static struct value_place place_result(struct argument_cursor *cursor, const struct shape *shape)
{
	struct classes classes = classify(shape);
	struct argument_cursor results = { 0 };

	cursor->is_lost = shape->is_in_doubt;
	if (!shape->by_reference && classes.of[0] != MEMORY)
		return in_registers(classes, integer_results, &results);
	/* The caller passes the address for it, unless it is a complex long double. */
	if (shape->is_aggregate)
		cursor->integers++;
	return (struct value_place){ .kind = PLACE_NOWHERE };
}

static bool is_argument_register(unsigned int number)
{
	array__for_each(each, integer_arguments)
		if (*each == number)
			return true;
	return number - XMM0 < FLOAT_REGISTERS;
}

const struct arch_convention x86_64_convention = {
	.place_result = place_result,
	.place_argument = place_argument,
	.is_argument_register = is_argument_register,
	.follow_prologue = x86_64__follow_prologue,
	.reads_result = x86_64__reads_result,
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.result_register = RAX,
};
