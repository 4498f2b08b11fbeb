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

const struct arch_disassembly arm64_disassembly = {
	.flow_of = flow_of,
	.objdumps = {
		/* Unless told otherwise, LLVM before 15 knows only the first version of Armv8. */
		{ "llvm-objdump", "--mattr=+v8.7a,+crypto,+sve2,+mte" },
		{ "aarch64-linux-gnu-objdump", NULL },
	},
};
