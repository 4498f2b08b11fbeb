/* Follows an argument through the copies and spills that clang puts before its call of mcount. */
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
