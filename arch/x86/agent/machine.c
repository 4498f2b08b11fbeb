/* The few instructions that the agent recognises or writes. */
#include "arch/x86/agent/machine.h"

enum {
	CALL_SIZE = 5,
	OPCODE_CALL = 0xe8,
	OPCODE_INDIRECT = 0xff,
	OPERAND_CALL_RIP = 0x15,
	OPERAND_CALL_RCX = 0xd1,
	OPERAND_JUMP_RIP = 0x25,
};

static bool starts_with(const uint8_t *code, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (code[i] != (uint8_t)bytes[i])
			return false;
	return true;
}

#define STARTS_WITH(code, bytes) starts_with((const uint8_t *)(code), bytes, sizeof(bytes) - 1)

/* `add $8, %rsp; ret` ends the .fini section, which is the last code of almost any module. */
uintptr_t machine__find_springboard(uintptr_t start, uintptr_t end)
{
	static const char springboard[] = "\x48\x83\xc4\x08\xc3";

	for (uintptr_t at = end - (sizeof(springboard) - 1); at >= start && at < end; at--)
		if (STARTS_WITH(at, springboard))
			return at;
	return 0;
}

uintptr_t *machine__entry_slot(const struct registers *registers)
{
	/* In a nested function, gcc keeps the static chain on the stack, and next pops %r10. */
	return (uintptr_t *)registers__stack(registers) + STARTS_WITH(registers->site, "\x41\x5a");
}

/* Writes a call or a jump through the pointer at @pointer. Returns the next instruction. */
static uint8_t *write_indirect(uint8_t *code, uint8_t operand, const uint8_t *pointer)
{
	uint8_t *next = code + MACHINE_THUNK_CALL_SIZE;
	int32_t distance = pointer - next;

	code[0] = OPCODE_INDIRECT;
	code[1] = operand;
	__builtin_memcpy(code + 2, &distance, sizeof(distance));
	return next;
}

void machine__write_thunk(uint8_t *code)
{
	const uint8_t *data = code + THUNK_DATA_DISTANCE;
	uint8_t *primer = code + THUNK_SIZE - PRIMER_SIZE;

	primer[0] = OPCODE_INDIRECT;
	primer[1] = OPERAND_CALL_RCX;
	code = write_indirect(code, OPERAND_CALL_RIP, data + THUNK_HOOK_OFFSET);
	write_indirect(code, OPERAND_JUMP_RIP, data + THUNK_TARGET_OFFSET);
}

void machine__write_bridge(uint8_t *code, uintptr_t target)
{
	uint8_t *pointer = code + sizeof(target);

	write_indirect(code, OPERAND_JUMP_RIP, pointer);
	__builtin_memcpy(pointer, &target, sizeof(target));
}

bool machine__can_call(uintptr_t from, uintptr_t to)
{
	intptr_t distance = to - (from + CALL_SIZE);

	return distance == (int32_t)distance;
}

/* gcc repeats the one-byte no-op. clang uses one long one, of up to ten bytes here. */
static size_t nops_to_replace(const uint8_t *code)
{
	static const struct {
		const char *start;
		uint8_t start_size, size;
	} forms[] = {
		{ "\x90\x90\x90\x90\x90", 5, 5 },  { "\x0f\x1f\x44", 3, 5 },
		{ "\x66\x0f\x1f\x44", 4, 6 },	   { "\x0f\x1f\x80", 3, 7 },
		{ "\x0f\x1f\x84", 3, 8 },	   { "\x66\x0f\x1f\x84", 4, 9 },
		{ "\x2e\x66\x0f\x1f\x84", 5, 10 },
	};

	array__for_each(form, forms)
		if (starts_with(code, form->start, form->start_size))
			return form->size;
	return 0;
}

bool machine__patch_entry(uint8_t *code, uintptr_t bridge)
{
	static const uint8_t nop = 0x90;
	int32_t distance = bridge - (uintptr_t)(code + CALL_SIZE);
	size_t size = nops_to_replace(code);

	if (!size)
		return false;
	code[0] = OPCODE_CALL;
	__builtin_memcpy(code + 1, &distance, sizeof(distance));
	for (size_t i = CALL_SIZE; i < size; i++)
		code[i] = nop;
	return true;
}
