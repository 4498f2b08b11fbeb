/* Numbers are from the System V psABIs, and sample bits from the kernel's asm/perf_regs.h. */
#include "arch/registers.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <string.h>

#include "arch/x86/effect.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

static const struct arch_register x86_64_table[] = {
	[RAX] = { "ax", 0 },   [RDX] = { "dx", 3 },   [RCX] = { "cx", 2 },   [RBX] = { "bx", 1 },
	[RSI] = { "si", 4 },   [RDI] = { "di", 5 },   [RBP] = { "bp", 6 },   [RSP] = { "sp", 7 },
	[R8] = { "r8", 16 },   [R9] = { "r9", 17 },   [R10] = { "r10", 18 }, [R11] = { "r11", 19 },
	[R12] = { "r12", 20 }, [R13] = { "r13", 21 }, [R14] = { "r14", 22 }, [R15] = { "r15", 23 },
	[RIP] = { "ip", 8 },
};

static const struct arch_register i386_table[] = {
	[EAX] = { "ax", 0 }, [ECX] = { "cx", 2 }, [EDX] = { "dx", 3 },
	[EBX] = { "bx", 1 }, [ESP] = { "sp", 7 }, [EBP] = { "bp", 6 },
	[ESI] = { "si", 4 }, [EDI] = { "di", 5 }, [EIP] = { "ip", 8 },
};

static const struct arch_register unnumbered[] = {
	{ "flags", 9 }, { "cs", 10 }, { "ss", 11 }, { 0 }
};

enum { CALL_OPCODE = 0xe8, CALL_SIZE = 5, INDIRECT_OPCODE = 0xff, INDIRECT_CALL = 2 };

static bool call_target(const uint8_t *code, uint64_t address, uint64_t *target)
{
	int32_t displacement;

	memcpy(&displacement, code + 1, sizeof(displacement));
	*target = address + CALL_SIZE + displacement;
	return code[0] == CALL_OPCODE;
}

/* A call, a lea from %rip, or a push or a move of a constant. Prefixes do not matter. */
static bool reference(const uint8_t *code, size_t size, uint64_t address, uint64_t *target)
{
	enum { LEA = 0x8d, PUSH = 0x68, MOV = 0xc7, MOV_TO_REGISTER = 0xb8, FROM_RIP = 5 };
	uint32_t constant;

	if (size < 2 + sizeof(constant))
		return false;
	if (code[0] == CALL_OPCODE)
		return call_target(code, address, target);
	if (code[0] == LEA && (code[1] & 0xc7) == FROM_RIP) {
		call_target(code + 1, address + 1, target);
		return true;
	}
	if (code[0] != PUSH && code[0] != MOV && (code[0] & ~7) != MOV_TO_REGISTER)
		return false;
	memcpy(&constant, code + 1 + (code[0] == MOV), sizeof(constant));
	*target = constant;
	return true;
}

static size_t length_in(ZydisMachineMode mode, ZydisStackWidth width, const uint8_t *code,
			size_t size)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, mode, width);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)))
		return 0;
	return instruction.length;
}

static size_t x86_64_length(const uint8_t *code, size_t size)
{
	return length_in(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64, code, size);
}

static size_t i386_length(const uint8_t *code, size_t size)
{
	return length_in(ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32, code, size);
}

/* An indirect call is 0xff, then a ModRM byte whose middle field is 2. Both modes size it alike. */
static bool is_call(const uint8_t *code, size_t size)
{
	if (code[0] == CALL_OPCODE)
		return size == CALL_SIZE;
	return size > 1 && code[0] == INDIRECT_OPCODE && (code[1] >> 3 & 7) == INDIRECT_CALL &&
	       x86_64_length(code, size) == size;
}

static const struct arch_sigreturn x86_64_sigreturn = {
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	.code = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 },
	.code_size = 9,
	.registers_at = 40, /* uc_mcontext in struct ucontext */
	.order = (const uint8_t[]){ R8, R9, R10, R11, R12, R13, R14, R15, RDI, RSI, RBP, RBX, RDX,
				    RAX, RCX, RSP, RIP },
};

const struct arch_registers x86_64_registers = {
	.by_number = x86_64_table,
	.unnumbered = unnumbered,
	.count = ARRAY_SIZE(x86_64_table),
	.pc = RIP,
	.sp = RSP,
	.fp = RBP,
	.first_argument = RDI,
	.link = ARCH_NO_REGISTER,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.code_address_mask = UINT64_MAX,
	.call_size = CALL_SIZE,
	.call_target = call_target,
	.reference = reference,
	.is_call = is_call,
	.effect = x86_64__effect,
	.instruction_length = x86_64_length,
	.sigreturn = &x86_64_sigreturn,
	.compat_elf_machine = EM_386,
};

const struct arch_registers i386_registers = {
	.by_number = i386_table,
	.unnumbered = unnumbered,
	.count = ARRAY_SIZE(i386_table),
	.pc = EIP,
	.sp = ESP,
	.fp = EBP,
	.link = ARCH_NO_REGISTER,
	.callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.code_address_mask = UINT32_MAX,
	.call_size = CALL_SIZE,
	.call_target = call_target,
	.reference = reference,
	.is_call = is_call,
	.effect = i386__effect,
	.instruction_length = i386_length,
};
