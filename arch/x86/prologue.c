/*
 * Follows a value through a few instructions: an argument through the copies and spills that clang
 * puts before its call of mcount, and a result from the call to its first use.
 */
#include "arch/x86/prologue.h"

#include <Zydis/Zydis.h>

/* After `push %rbp; mov %rsp, %rbp`. */
enum { FRAME_ADDRESS_FROM_RBP = 16 };
enum { XMM0 = 17, ARGUMENT_XMMS = 8 };

/* A bit at the register's DWARF number; none for a register that no hook can read. */
static uint32_t bit_of(const ZydisDecodedOperand *operand)
{
	static const uint8_t legacy_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return 0;

	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
							       operand->reg.value);
	size_t id = (uint8_t)ZydisRegisterGetId(whole);

	if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64)
		return 1u << (id < ARRAY_SIZE(legacy_numbers) ? legacy_numbers[id] : id);
	if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM && id < ARGUMENT_XMMS)
		return 1u << (XMM0 + id);
	return 0;
}

static bool is_frame_slot(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.base == ZYDIS_REGISTER_RBP && operand->mem.index == ZYDIS_REGISTER_NONE;
}

struct value_place x86_64__follow_prologue(const uint8_t *code, size_t size, unsigned int number)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	struct value_place saved = { .kind = PLACE_NOWHERE };
	uint32_t holders = 1u << number;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	while (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands))) {
		code += instruction.length;
		size -= instruction.length;

		bool copies = instruction.meta.category == ZYDIS_CATEGORY_DATAXFER &&
			      instruction.operand_count == 2 && (holders & bit_of(&operands[1]));

		for (int i = 0; i < instruction.operand_count; i++)
			if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				holders &= ~bit_of(&operands[i]);
		if (copies)
			holders |= bit_of(&operands[0]);
		if (copies && is_frame_slot(&operands[0]))
			saved = (struct value_place){ PLACE_STACK,
						      .stack_offset = operands[0].mem.disp.value -
								      FRAME_ADDRESS_FROM_RBP };
	}
	if (!holders)
		return saved;
	if (!(holders & 1u << number))
		number = __builtin_ctz(holders);
	return (struct value_place){ PLACE_REGISTERS, .pieces[0].reg = number };
}

static bool is_rax(ZydisRegister part)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) ==
	       ZYDIS_REGISTER_RAX;
}

/* Whether @operand reads or writes %rax, as ZYDIS_OPERAND_ACTION bits. */
static unsigned int actions_on_rax(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return is_rax(operand->mem.base) || is_rax(operand->mem.index) ?
			       ZYDIS_OPERAND_ACTION_READ :
			       0;
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_rax(operand->reg.value) ?
		       operand->actions :
		       0;
}

bool x86_64__reads_result(const uint8_t *code, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	while (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands))) {
		ZydisMnemonic mnemonic = instruction.mnemonic;
		unsigned int actions = 0;

		code += instruction.length;
		size -= instruction.length;
		/* Padding, and a push that only aligns the stack, name %rax and do not use it. */
		if (mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_PUSH)
			continue;
		for (int i = 0; i < instruction.operand_count; i++)
			actions |= actions_on_rax(&operands[i]);
		/* Nor does `xor %eax, %eax`. */
		if (actions && bit_of(&operands[0]) == bit_of(&operands[1]) &&
		    (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_SUB ||
		     mnemonic == ZYDIS_MNEMONIC_SBB))
			return false;
		if (actions || instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
			return actions & ZYDIS_OPERAND_ACTION_READ;
	}
	return false;
}
