/* Every linker's stub opens with `[endbr] [bnd] jmp *SLOT`. mold loads an index before the jump. */
#include "arch/plt.h"

#include <Zydis/Zydis.h>
#include <elf.h>

enum { LONGEST_STUB = 16 };
#include <string.h>

static bool comes_before_jump(const ZydisDecodedInstruction *instruction,
			      const ZydisDecodedOperand *operands)
{
	if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV)
		return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	return instruction->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_ENDBR32;
}

static size_t read_stub(const ZydisDecoder *decoder, const struct plt_stub *stub, uint64_t *slot)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const ZydisDecodedOperand *target = &operands[0];
	ZydisDecodedInstruction instruction;
	size_t used = 0;

	do {
		if (ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, stub->code + used,
						       stub->size - used, &instruction, operands)))
			return 0;
		used += instruction.length;
	} while (used < LONGEST_STUB && comes_before_jump(&instruction, operands));

	if (instruction.mnemonic != ZYDIS_MNEMONIC_JMP || target->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return 0;
	if (target->mem.base == ZYDIS_REGISTER_RIP)
		*slot = stub->address + used + target->mem.disp.value;
	else if (target->mem.base == ZYDIS_REGISTER_EBX)
		*slot = (uint32_t)(stub->got + target->mem.disp.value);
	else
		*slot = (uint32_t)target->mem.disp.value;
	return used;
}

static size_t read_x86_64_stub(const struct plt_stub *stub, uint64_t *slot)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return read_stub(&decoder, stub, slot);
}

static size_t read_i386_stub(const struct plt_stub *stub, uint64_t *slot)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	return read_stub(&decoder, stub, slot);
}

/* A reference is a displacement that ends its instruction; `call *` and `jmp *` take two bytes. */
static uint64_t x86_64_reference_at(const struct plt_stub *section, size_t at, bool *is_call)
{
	const uint8_t *code = section->code + at;
	int32_t displacement;

	if (at < 2 || at + sizeof(displacement) > section->size)
		return 0;
	memcpy(&displacement, code, sizeof(displacement));
	*is_call = code[-2] == 0xff && (code[-1] == 0x15 || code[-1] == 0x25);
	return section->address + at + sizeof(displacement) + displacement;
}

const struct arch_plt x86_64_plt = {
	.jump_slot = R_X86_64_JUMP_SLOT,
	.glob_dat = R_X86_64_GLOB_DAT,
	.irelative = R_X86_64_IRELATIVE,
	.alignment = 8,
	.read_stub = read_x86_64_stub,
	.reference_at = x86_64_reference_at,
};

const struct arch_plt i386_plt = {
	.jump_slot = R_386_JMP_SLOT,
	.glob_dat = R_386_GLOB_DAT,
	.irelative = R_386_IRELATIVE,
	.alignment = 8,
	.read_stub = read_i386_stub,
};
