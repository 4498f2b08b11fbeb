#include "arch/disassembly.h"

#include <string.h>

static enum flow flow_of(const char *mnemonic)
{
	static const char *const jumps[] = { "b", "cbz", "cbnz", "tbz", "tbnz" };

	if (!strcmp(mnemonic, "bl"))
		return FLOW_CALL;
	array__for_each(jump, jumps)
		if (!strcmp(mnemonic, *jump))
			return FLOW_JUMP;
	return strncmp(mnemonic, "b.", 2) ? FLOW_ONWARD : FLOW_JUMP;
}

/* The instructions that change the flow, by the bits that tell them apart. */
static const struct branch_form {
	uint32_t mask, bits;
	enum effect_flow flow;
	uint8_t offset_at, offset_bits; /* where its distance is, in instructions; or 0 bits */
} branch_forms[] = {
	{ 0xfc000000, 0x14000000, EFFECT_JUMP, 0, 26 }, /* b */
	{ 0xfc000000, 0x94000000, EFFECT_CALL, 0, 26 }, /* bl */
	{ 0xff000000, 0x54000000, EFFECT_BRANCH, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, EFFECT_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, EFFECT_BRANCH, 5, 14 }, /* tbz, tbnz */
	/* With their forms that authenticate the target. */
	{ 0xfeff0000, 0xd61f0000, EFFECT_COMPUTED_JUMP, 0, 0 }, /* br */
	{ 0xfeff0000, 0xd63f0000, EFFECT_CALL, 0, 0 }, /* blr */
	{ 0xffff0000, 0xd65f0000, EFFECT_RETURN, 0, 0 }, /* ret */
	{ 0xffffffff, 0xd503201f, EFFECT_PADDING, 0, 0 }, /* nop */
	{ 0xffff0000, 0x00000000, EFFECT_TRAP, 0, 0 }, /* udf */
};

static bool read_flow(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	*effect = (struct effect){ EFFECT_ONWARD, .length = sizeof(word) };
	array__for_each(form, branch_forms) {
		if ((word & form->mask) != form->bits)
			continue;
		effect->flow = form->flow;
		if (!form->offset_bits)
			break;

		int spare = 32 - form->offset_bits;
		int64_t distance = (int32_t)(word >> form->offset_at << spare) >> spare;

		effect->target = address + distance * sizeof(word);
	}
	return true;
}

const struct arch_disassembly arm64_disassembly = {
	.flow_of = flow_of,
	.flow = read_flow,
	.objdumps = {
		/* Unless told otherwise, LLVM before 15 knows only the first version of Armv8. */
		{ "llvm-objdump", "--mattr=+v8.7a,+crypto,+sve2,+mte" },
		{ "aarch64-linux-gnu-objdump", NULL },
	},
};
