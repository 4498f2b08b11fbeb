/* DWARF and the kernel's asm/perf_regs.h number these registers alike. */
#include "arch/registers.h"

#include <string.h>

enum { X19 = 19, FP = 29, LR = 30, SP = 31, PC = 32 };

enum {
	USER_ADDRESS_BITS = 48,
	SIGINFO_SIZE = 128,
	UCONTEXT_X0_OFFSET = 184,
};

static const struct arch_register table[] = {
	{ "x0", 0 },   { "x1", 1 },   { "x2", 2 },   { "x3", 3 },   { "x4", 4 },   { "x5", 5 },
	{ "x6", 6 },   { "x7", 7 },   { "x8", 8 },   { "x9", 9 },   { "x10", 10 }, { "x11", 11 },
	{ "x12", 12 }, { "x13", 13 }, { "x14", 14 }, { "x15", 15 }, { "x16", 16 }, { "x17", 17 },
	{ "x18", 18 }, { "x19", 19 }, { "x20", 20 }, { "x21", 21 }, { "x22", 22 }, { "x23", 23 },
	{ "x24", 24 }, { "x25", 25 }, { "x26", 26 }, { "x27", 27 }, { "x28", 28 }, { "x29", 29 },
	{ "x30", 30 }, { "sp", SP },  { "pc", PC },
};

static const struct arch_sigreturn rt_sigreturn = {
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	.code = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 },
	.code_size = 8,
	.registers_at = SIGINFO_SIZE + UCONTEXT_X0_OFFSET,
};

enum { INSTRUCTION_SIZE = 4, BL_OPCODE = 0x25, BL_OPCODE_BITS = 6 };

static bool call_target(const uint8_t *code, uint64_t address, uint64_t *target)
{
	uint32_t word;
	int64_t instructions;

	memcpy(&word, code, sizeof(word));
	instructions = (int32_t)(word << BL_OPCODE_BITS) >> BL_OPCODE_BITS;
	*target = address + instructions * INSTRUCTION_SIZE;
	return word >> (32 - BL_OPCODE_BITS) == BL_OPCODE;
}

/* BLR, and its forms that authenticate the target. */
#define BLR_MASK UINT32_C(0xfeff0000)
#define BLR_BITS UINT32_C(0xd63f0000)

static bool is_call(const uint8_t *code, size_t size)
{
	uint32_t word;

	if (size != sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	return word >> (32 - BL_OPCODE_BITS) == BL_OPCODE || (word & BLR_MASK) == BLR_BITS;
}

static size_t instruction_length(UNUSED const uint8_t *code, size_t size)
{
	return size < INSTRUCTION_SIZE ? 0 : INSTRUCTION_SIZE;
}

const struct arch_registers arm64_registers = {
	.by_number = table,
	.count = ARRAY_SIZE(table),
	.pc = PC,
	.sp = SP,
	.fp = FP,
	.link = LR,
	.callee_saved = (UINT64_C(1) << LR) - (UINT64_C(1) << X19), /* x19 to x29 */
	.code_address_mask = (UINT64_C(1) << USER_ADDRESS_BITS) - 1,
	.call_size = INSTRUCTION_SIZE,
	.call_target = call_target,
	.is_call = is_call,
	.instruction_length = instruction_length,
	.sigreturn = &rt_sigreturn,
};
