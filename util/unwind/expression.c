#include "util/unwind/expression.h"

#include <dwarf.h>

/* The expressions in real CFI need four. */
enum { MAX_DEPTH = 16 };

/* DWARF's stack machine, without the branches and calls that no CFI uses. */
struct evaluation {
	const struct register_set *frame;
	const struct stack_copy *stack;
	uint64_t cfa;
	uint64_t values[MAX_DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == MAX_DEPTH)
		run->failed = true;
	else
		run->values[run->depth++] = run->stack->word_size == 4 ? (uint32_t)value : value;
}

/* The value @below the top. */
static uint64_t peek(struct evaluation *run, size_t below)
{
	if (below < run->depth)
		return run->values[run->depth - 1 - below];
	run->failed = true;
	return 0;
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t top = peek(run, 0);

	run->depth -= run->depth > 0;
	return top;
}

static uint64_t read_register(struct evaluation *run, uint64_t number)
{
	uint64_t value = 0;

	run->failed |= !register_set__get(run->frame, number, &value);
	return value;
}

static uint64_t read_memory(struct evaluation *run, uint64_t address)
{
	uint64_t value = 0;

	run->failed |= !stack_copy__read(run->stack, address, &value);
	return value;
}

static uint64_t combine(struct evaluation *run, uint8_t atom)
{
	uint64_t right = pop(run), left = pop(run);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	case DW_OP_gt:
		return (int64_t)left > (int64_t)right;
	case DW_OP_le:
		return (int64_t)left <= (int64_t)right;
	case DW_OP_lt:
		return (int64_t)left < (int64_t)right;
	default:
		run->failed = true;
		return 0;
	}
}

/* The value that @op leaves on top. */
static uint64_t compute(struct evaluation *run, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(run, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(run, op->number) + op->number2;
	case DW_OP_regx:
		return read_register(run, op->number);
	case DW_OP_call_frame_cfa:
		return run->cfa;
	case DW_OP_dup:
		return peek(run, 0);
	case DW_OP_over:
		return peek(run, 1);
	case DW_OP_deref:
		return read_memory(run, pop(run));
	case DW_OP_plus_uconst:
		return pop(run) + op->number;
	case DW_OP_neg:
		return -pop(run);
	case DW_OP_not:
		return ~pop(run);
	case DW_OP_stack_value:
		return pop(run);
	default:
		return combine(run, op->atom);
	}
}

static bool evaluate(struct evaluation *run, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
	run->depth = 0;
	run->failed = false;
	for (const Dwarf_Op *op = ops; op < ops + count && !run->failed; op++) {
		if (op->atom == DW_OP_drop)
			pop(run);
		else
			push(run, compute(run, op));
	}
	*result = pop(run);
	return !run->failed;
}

/* The caller's value of a register. @kept says that it is ours unless the row says otherwise. */
static bool recover(struct evaluation *run, Dwarf_Frame *row, int number, bool kept,
		    uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, number, room, &ops, &count))
		return false;
	if (!count)
		return kept && register_set__get(run->frame, number, value);
	if (!evaluate(run, ops, count, value))
		return false;
	if (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx)
		return true;
	/* An epilogue has popped it, and compilers do not trouble to say so. */
	if (*value < run->stack->start)
		return kept && register_set__get(run->frame, number, value);
	return stack_copy__read(run->stack, *value, value);
}

bool expression__step(Dwarf_Frame *row, const struct arch *arch, const struct stack_copy *stack,
		      struct register_set *frame)
{
	const struct arch_registers *registers = arch->registers;
	struct evaluation run = { .frame = frame, .stack = stack };
	int return_column = dwarf_frame_info(row, NULL, NULL, NULL);
	struct register_set caller = { 0 };
	uint64_t value;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(row, &ops, &count) || !evaluate(&run, ops, count, &run.cfa))
		return false;
	register_set__put(&caller, registers->sp, run.cfa);
	for (int number = 0; number < registers->count; number++)
		if (recover(&run, row, number, registers->callee_saved & register_bit(number),
			    &value))
			register_set__put(&caller, number, value);
	if (!recover(&run, row, return_column, return_column == registers->link, &value))
		return false;
	register_set__put(&caller, registers->pc, value);
	*frame = caller;
	return true;
}
