/* Zydis's account of an instruction, cut down to what moves a frame. */
#include "arch/x86/effect.h"

#include <Zydis/Zydis.h>

#include "arch/registers.h"

struct mode {
	ZydisMachineMode machine;
	ZydisStackWidth stack_width;
	ZydisRegisterClass words;
	int word_size;
	uint8_t sp, fp;
	uint8_t numbers[16]; /* DWARF's, by the register's encoding */
};

static const struct mode long_mode = {
	.machine = ZYDIS_MACHINE_MODE_LONG_64,
	.stack_width = ZYDIS_STACK_WIDTH_64,
	.words = ZYDIS_REGCLASS_GPR64,
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.numbers = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 },
};

static const struct mode legacy_mode = {
	.machine = ZYDIS_MACHINE_MODE_LEGACY_32,
	.stack_width = ZYDIS_STACK_WIDTH_32,
	.words = ZYDIS_REGCLASS_GPR32,
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.numbers = { 0, 1, 2, 3, 4, 5, 6, 7 },
};

static uint8_t number_of(const struct mode *mode, ZydisRegister name)
{
	if (ZydisRegisterGetClass(name) != mode->words)
		return ARCH_NO_REGISTER;
	return mode->numbers[ZydisRegisterGetId(name) % ARRAY_SIZE(mode->numbers)];
}

static uint8_t whole_register(const struct mode *mode, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(mode, operand->reg.value) :
							      ARCH_NO_REGISTER;
}

/* The register in an operand of the form offset(register). */
static uint8_t base_register(const struct mode *mode, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE)
		return ARCH_NO_REGISTER;
	return number_of(mode, operand->mem.base);
}

static bool transfer(struct effect *effect, int kind, uint8_t number, uint8_t base, int64_t offset)
{
	if (base == ARCH_NO_REGISTER || (number == ARCH_NO_REGISTER && kind != TRANSFER_STORE))
		return false;
	effect->transfers[effect->transfer_count++] = (struct transfer){ kind, number, base,
									 (int32_t)offset };
	return true;
}

static bool push(struct effect *effect, const struct mode *mode, uint8_t number)
{
	transfer(effect, TRANSFER_STORE, number, mode->sp, -mode->word_size);
	return transfer(effect, TRANSFER_SUM, mode->sp, mode->sp, -mode->word_size);
}

static bool pop(struct effect *effect, const struct mode *mode, uint8_t number)
{
	transfer(effect, TRANSFER_LOAD, number, mode->sp, 0);
	return number == mode->sp ||
	       transfer(effect, TRANSFER_SUM, mode->sp, mode->sp, mode->word_size);
}

/* Fails, having added none, unless transfers say all that the instruction does to registers. */
static bool add_transfers(struct effect *effect, const struct mode *mode, ZydisMnemonic mnemonic,
			  const ZydisDecodedOperand *to, const ZydisDecodedOperand *from)
{
	uint8_t first = whole_register(mode, to), second = whole_register(mode, from);
	bool immediate = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		return push(effect, mode, first);
	case ZYDIS_MNEMONIC_POP:
		return pop(effect, mode, first);
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return push(effect, mode, ARCH_NO_REGISTER);
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		return pop(effect, mode, ARCH_NO_REGISTER);
	case ZYDIS_MNEMONIC_LEAVE:
		transfer(effect, TRANSFER_SUM, mode->sp, mode->fp, 0);
		return pop(effect, mode, mode->fp);
	case ZYDIS_MNEMONIC_ADD:
		return immediate && transfer(effect, TRANSFER_SUM, first, first, from->imm.value.s);
	case ZYDIS_MNEMONIC_SUB:
		return immediate &&
		       transfer(effect, TRANSFER_SUM, first, first, -from->imm.value.s);
	case ZYDIS_MNEMONIC_LEA:
		return transfer(effect, TRANSFER_SUM, first, base_register(mode, from),
				from->mem.disp.value);
	case ZYDIS_MNEMONIC_MOV:
		return transfer(effect, TRANSFER_SUM, first, second, 0) ||
		       transfer(effect, TRANSFER_LOAD, first, base_register(mode, from),
				from->mem.disp.value) ||
		       transfer(effect, TRANSFER_STORE, second, base_register(mode, to),
				to->mem.disp.value);
	default:
		return false;
	}
}

static uint64_t written_registers(const struct mode *mode, const ZydisDecodedOperand *operands,
				  size_t count)
{
	uint64_t written = 0;

	for (const ZydisDecodedOperand *each = operands; each < operands + count; each++) {
		if (each->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;

		uint8_t number = number_of(mode, ZydisRegisterGetLargestEnclosing(mode->machine,
										  each->reg.value));

		if (number != ARCH_NO_REGISTER)
			written |= UINT64_C(1) << number;
	}
	return written;
}

static enum effect_flow jump_flow(const ZydisDecodedOperand *to)
{
	if (to->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return EFFECT_JUMP;
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.index == ZYDIS_REGISTER_NONE &&
	    (to->mem.base == ZYDIS_REGISTER_RIP || to->mem.base == ZYDIS_REGISTER_NONE))
		return EFFECT_IMPORT;
	return EFFECT_COMPUTED_JUMP;
}

static enum effect_flow flow_of(const ZydisDecodedInstruction *instruction,
				const ZydisDecodedOperand *first)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return EFFECT_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return EFFECT_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return jump_flow(first);
	case ZYDIS_MNEMONIC_RET:
		return EFFECT_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return EFFECT_TRAP;
	default:
		return first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative ?
			       EFFECT_BRANCH :
			       EFFECT_ONWARD;
	}
}

static bool decode(const struct mode *mode, const uint8_t *code, size_t size, uint64_t address,
		   struct effect *effect)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = { 0 };
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, mode->machine, mode->stack_width);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)))
		return false;
	*effect = (struct effect){ .flow = flow_of(&instruction, operands),
				   .length = instruction.length,
				   .jumps_through = ARCH_NO_REGISTER };
	if (effect->flow == EFFECT_COMPUTED_JUMP)
		effect->jumps_through = whole_register(mode, operands);
	if (operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands->imm.is_relative)
		effect->target = address + instruction.length + operands->imm.value.s;

	/* This is how i386 code learns its own address. */
	if (effect->flow == EFFECT_CALL && effect->target == address + instruction.length) {
		effect->flow = EFFECT_ONWARD;
		return push(effect, mode, ARCH_NO_REGISTER);
	}
	if (effect->flow != EFFECT_CALL && effect->flow != EFFECT_RETURN &&
	    !add_transfers(effect, mode, instruction.mnemonic, &operands[0], &operands[1]))
		effect->clobbered = written_registers(mode, operands, instruction.operand_count);
	return true;
}

bool x86_64__effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
	return decode(&long_mode, code, size, address, effect);
}

bool i386__effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
	return decode(&legacy_mode, code, size, address, effect);
}
