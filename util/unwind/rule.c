#include "util/unwind/rule.h"

#include <dwarf.h>

/* It passes an exception to its handler. Only the functions that do so keep a slot for it. */
enum { EXCEPTION_REGISTER = 0 };

/* What a row says about one of the caller's registers. */
struct register_rule {
	enum { NOT_MENTIONED, UNCHANGED, IN_SLOT, IS_CFA, COMPUTED } kind;
	int32_t at; /* the slot's offset from the CFA */
};

static bool fits_offset(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

/* libdw spells a slot as the CFA, an addend unless that is 0, and for a value DW_OP_stack_value. */
static struct register_rule locate(Dwarf_Frame *row, int number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, number, room, &ops, &count))
		return (struct register_rule){ .kind = COMPUTED };
	if (!count)
		return (struct register_rule){ .kind = ops ? NOT_MENTIONED : UNCHANGED };
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
		return (struct register_rule){ .kind = COMPUTED };
	if (count == 1)
		return (struct register_rule){ .kind = IN_SLOT };
	if (ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number))
		return (struct register_rule){ .kind = IN_SLOT, .at = (int32_t)ops[1].number };
	return (struct register_rule){ .kind = ops[1].atom == DW_OP_stack_value ? IS_CFA :
										  COMPUTED };
}

static bool sets_sp(Dwarf_Frame *row, const struct arch_registers *registers)
{
	struct register_rule sp = locate(row, registers->sp);

	return sp.kind == IN_SLOT || sp.kind == COMPUTED;
}

static bool take_cfa(struct rule *rule, Dwarf_Frame *row, const struct arch_registers *registers)
{
	Dwarf_Op *ops;
	size_t count;

	if (sets_sp(row, registers) || dwarf_frame_cfa(row, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_bregx || ops->number >= registers->count ||
	    !fits_offset(ops->number2))
		return false;
	rule->cfa_register = ops->number;
	rule->cfa_offset = (int32_t)ops->number2;
	return true;
}

/* A callee-saved register that the row does not mention is unchanged, whatever libdw assumes. */
static bool take_saved_registers(struct rule *rule, Dwarf_Frame *row,
				 const struct arch_registers *registers)
{
	for (uint64_t rest = registers->callee_saved; rest; rest &= rest - 1) {
		int number = __builtin_ctzll(rest);
		struct register_rule saved = locate(row, number);

		if (saved.kind == IN_SLOT)
			rule->saved[rule->saved_count++] =
				(struct saved_register){ .at = saved.at, .number = number };
		else if (saved.kind != NOT_MENTIONED && saved.kind != UNCHANGED)
			return false;
	}
	return true;
}

/*
 * On x86 the frame pointer is often saved as just another register, and only a CFA that rests on
 * it shows that it was set. Where calls use a link register, saving the pair is for that purpose.
 */
static bool has_frame_record(const struct rule *rule, const struct arch *arch)
{
	int64_t record_at = (int64_t)rule->return_at - arch->word_size;

	if (rule->return_register != ARCH_NO_REGISTER)
		return false;
	if (arch->registers->link == ARCH_NO_REGISTER &&
	    (rule->cfa_register != arch->registers->fp || rule->cfa_offset != -record_at))
		return false;
	for (size_t i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].number == arch->registers->fp)
			return rule->saved[i].at == record_at;
	return false;
}

struct rule rule__from_row(Dwarf_Frame *row, const struct arch *arch)
{
	struct rule rule = { .kind = RULE_OFFSETS, .return_register = ARCH_NO_REGISTER };
	int column = dwarf_frame_info(row, NULL, NULL, &rule.signal_frame);
	struct register_rule return_address = locate(row, column);

	if (return_address.kind == NOT_MENTIONED)
		return (struct rule){ .kind = RULE_OUTERMOST };
	rule.rewrites_return = locate(row, EXCEPTION_REGISTER).kind == IN_SLOT;
	/* It is about to jump to the handler, which is no caller. */
	if (rule.rewrites_return && !rule.signal_frame && return_address.kind == COMPUTED)
		return (struct rule){ .kind = RULE_UNKNOWN };
	if (return_address.kind == UNCHANGED && column == arch->registers->link)
		rule.return_register = column;
	else if (return_address.kind == IN_SLOT)
		rule.return_at = return_address.at;
	else
		rule.kind = RULE_EXPRESSION;

	if (rule.kind == RULE_EXPRESSION || rule.signal_frame ||
	    !take_cfa(&rule, row, arch->registers) ||
	    !take_saved_registers(&rule, row, arch->registers))
		return (struct rule){ .kind = RULE_EXPRESSION,
				      .signal_frame = rule.signal_frame,
				      .sets_sp = !rule.signal_frame &&
						 sets_sp(row, arch->registers) };
	rule.has_frame_record = has_frame_record(&rule, arch);
	return rule;
}

struct rule rule__by_frame_pointer(const struct arch *arch)
{
	return (struct rule){
		.kind = RULE_FRAME_POINTER,
		.cfa_register = arch->registers->fp,
		.cfa_offset = 2 * arch->word_size,
		.return_register = ARCH_NO_REGISTER,
		.return_at = -arch->word_size,
		.has_frame_record = true,
		.saved_count = 1,
		.saved = { { .at = -2 * arch->word_size, .number = arch->registers->fp } },
	};
}

struct rule rule__on_entry(const struct arch *arch)
{
	int pushed = arch->registers->link == ARCH_NO_REGISTER ? arch->word_size : 0;

	return (struct rule){
		.kind = RULE_OFFSETS,
		.cfa_register = arch->registers->sp,
		.cfa_offset = pushed,
		.return_register = arch->registers->link,
		.return_at = -pushed,
	};
}
