/* Every linker's stub opens with `[bti c]; adrp x16, PAGE; ldr x17, [x16, #OFFSET]`. */
#include "arch/plt.h"

#include <elf.h>
#include <endian.h>
#include <string.h>

#define BTI_C 0xd503245f
#define ADRP_X16 0x90000010
#define ADRP_X16_MASK 0x9f00001f
#define LDR_X17_X16 0xf9400211
#define LDR_X17_X16_MASK 0xffc003ff

enum { INSTRUCTION_SIZE = 4, PAGE_SIZE_OF_ADRP = 4096 };

static uint32_t next_instruction(const struct plt_stub *stub, size_t *used)
{
	uint32_t word = 0;

	if (*used + sizeof(word) <= stub->size)
		memcpy(&word, stub->code + *used, sizeof(word));
	*used += sizeof(word);
	return le32toh(word);
}

static size_t read_stub(const struct plt_stub *stub, uint64_t *slot)
{
	size_t used = 0;
	uint32_t adrp = next_instruction(stub, &used);

	if (adrp == BTI_C)
		adrp = next_instruction(stub, &used);

	uint64_t page = (stub->address + used - INSTRUCTION_SIZE) / PAGE_SIZE_OF_ADRP;
	uint32_t ldr = next_instruction(stub, &used);

	if ((adrp & ADRP_X16_MASK) != ADRP_X16 || (ldr & LDR_X17_X16_MASK) != LDR_X17_X16)
		return 0;

	/* A signed count of pages: its high bits are 23 to 5, and its low two are 30 and 29. */
	int64_t pages = (int64_t)((int32_t)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);

	*slot = (page + pages) * PAGE_SIZE_OF_ADRP + (ldr >> 10 & 0xfff) * sizeof(uint64_t);
	return used;
}

const struct arch_plt arm64_plt = {
	.jump_slot = R_AARCH64_JUMP_SLOT,
	.glob_dat = R_AARCH64_GLOB_DAT,
	.irelative = R_AARCH64_IRELATIVE,
	.alignment = INSTRUCTION_SIZE,
	.read_stub = read_stub,
};
