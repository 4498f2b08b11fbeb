/* The instructions that Linux's uprobes refuse or misread. */
#include "arch/x86/probe-fitness.h"

#include <Zydis/Zydis.h>

/* `lock`, and the segments es, cs, ss and ds. The last also spells `notrack`. */
static bool has_refused_prefix(const ZydisDecodedInstruction *instruction)
{
	static const uint8_t refused[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e };

	for (int i = 0; i < instruction->raw.prefix_count; i++)
		array__for_each(prefix, refused)
			if (instruction->raw.prefixes[i].value == *prefix)
				return true;
	return false;
}

/*
 * Linux 6.1, for one, takes the opcode after a VEX prefix for a plain one. So it jumps for `vpor`,
 * whose opcode is that of `jmp`, and refuses `vpxor` as if it were `out`. The usual moves and
 * arithmetic of floats have the opcodes of instructions that it treats in no special way.
 */
static bool may_be_misread(const ZydisDecodedInstruction *instruction)
{
	if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return false;
	switch (instruction->opcode) {
	case 0x10 ... 0x15:
	case 0x28 ... 0x2e:
	case 0x50 ... 0x5f:
		return false;
	default:
		return true;
	}
}

static bool is_visible_to_probes(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return true;

	ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);

	return class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64;
}

static enum probe_fitness fitness_in(ZydisMachineMode mode, ZydisStackWidth width,
				     const uint8_t *code, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, mode, width);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)) ||
	    !(has_refused_prefix(&instruction) || may_be_misread(&instruction)))
		return PROBE_FIT;
	for (int i = 0; i < instruction.operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    is_visible_to_probes(&operands[i]))
			return PROBE_UNFIT;
	return PROBE_UNFIT_UNSEEN;
}

enum probe_fitness x86_64__probe_fitness(const uint8_t *code, size_t size)
{
	return fitness_in(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64, code, size);
}

enum probe_fitness i386__probe_fitness(const uint8_t *code, size_t size)
{
	return fitness_in(ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32, code, size);
}
